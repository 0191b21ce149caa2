package cli

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// addEnumFlag adds a flag that takes one of choices. That one list is checked against, shown in the help after usage,
// and offered by the shell. The default is whatever value holds already.
func addEnumFlag[T ~string](cmd *cobra.Command, value *T, name, usage string, choices ...T) {
	flag := &enumFlag[T]{value: value, choices: words(choices...)}
	cmd.Flags().Var(flag, name, usage+": "+flag.list())
	// This fails only for a flag that is missing or completed already.
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(flag.choices, cobra.ShellCompDirectiveNoFileComp))
}

// addEnumPairFlag is addEnumFlag for one choice, or two with a comma between them.
func addEnumPairFlag[T ~string](cmd *cobra.Command, first, second *T, name, usage string, choices ...T) {
	addEnumFlag(cmd, first, name, usage, choices...)
	all := words(choices...)
	cmd.Flags().Lookup(name).Value = &enumPairFlag[T]{enumFlag[T]{first, all}, enumFlag[T]{second, all}}
}

type enumPairFlag[T ~string] struct {
	enumFlag[T]
	second enumFlag[T]
}

func (f *enumPairFlag[T]) Set(text string) error {
	first, second, _ := strings.Cut(text, ",")
	if strings.Contains(second, ",") || (second != "" && (first == second || first == "")) {
		return errors.New("give one, or two different ones")
	}
	*f.second.value = ""
	if err := f.enumFlag.Set(first); err != nil {
		return err
	}
	return f.second.Set(second)
}

// enumFlag is a pflag.Value.
type enumFlag[T ~string] struct {
	value   *T
	choices []string
}

func (f *enumFlag[T]) String() string { return string(*f.value) }

func (*enumFlag[T]) Type() string { return "choice" }

// Set takes an empty text as no choice, so that a script can pass a variable that is not set.
func (f *enumFlag[T]) Set(text string) error {
	if text == "" {
		return nil
	}
	if !slices.Contains(f.choices, text) {
		return errors.New("use " + f.list())
	}
	*f.value = T(text)
	return nil
}

// list writes the choices as "a, b or c".
func (f *enumFlag[T]) list() string {
	last := len(f.choices) - 1
	if last == 0 {
		return f.choices[0]
	}
	return strings.Join(f.choices[:last], ", ") + " or " + f.choices[last]
}

// words gives the values of a string type as plain strings.
func words[T ~string](values ...T) []string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = string(value)
	}
	return texts
}
