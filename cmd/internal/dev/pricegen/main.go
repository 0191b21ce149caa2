// Pricegen writes the built-in price table from the two catalogues. generate.sh fetches them and runs it.
package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/harness/harness/schema/prices"
)

func main() {
	if err := generate(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "pricegen:", err)
		os.Exit(1)
	}
}

func generate(args []string) error {
	if len(args) != 3 {
		return errors.New("usage: pricegen GENAI.json PI-AI.tgz OUTPUT.json")
	}
	table, err := prices.ReadFile(args[0])
	if err != nil {
		return err
	}
	archive, err := os.Open(args[1])
	if err != nil {
		return err
	}
	defer func() { _ = archive.Close() }()
	if table, err = table.WithPi(archive); err != nil {
		return err
	}
	return os.WriteFile(args[2], []byte(table.Text()), 0o600)
}
