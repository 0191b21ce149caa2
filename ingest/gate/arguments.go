package gate

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// maxArgumentBytes keeps a command within every system's limit. Past it, the gate runs without files.
const maxArgumentBytes = 24 << 10

// wholeProject lists the programs that are never given files: recipe runners, package scripts,
// tools that work by package, and test runners, which fail when a source file is named as a test.
const wholeProject = "make gmake just task mise rake npm yarn pnpm go cargo golangci-lint staticcheck mvn mvnw gradle gradlew dotnet " +
	"pytest unittest tox nox jest vitest mocha rspec phpunit ctest tsc mkdocs sphinx-build"

// extensionsFor says which files a linter can be given. It is nil for one that is not listed, which gets them all.
func extensionsFor(program string) []string {
	switch program {
	case "ruff", "flake8", "pyflakes", "pylint", "black", "mypy", "pyright", "isort":
		return []string{".py", ".pyi"}
	case "eslint", "oxlint":
		return []string{".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte"}
	case "gofmt", "goimports":
		return []string{".go"}
	case "rubocop":
		return []string{".rb", ".rake"}
	case "shellcheck":
		return []string{".sh", ".bash"}
	}
	return nil
}

// unwrapLaunchers looks through the launchers at the start of a command, and returns the program with its arguments.
func unwrapLaunchers(argv []string) (program string, args []string) {
	for {
		program, args = strings.TrimSuffix(strings.TrimSuffix(filepath.Base(argv[0]), ".exe"), ".cmd"), argv[1:]
		rest := args
		switch second := strings.Join(args[:min(1, len(args))], ""); {
		case program == "npx" || program == "bunx" || program == "pnpx" || program == "uvx":
		case second == "dlx",
			second == "exec" && program != "go",
			second == "run" && (program == "uv" || program == "poetry" || program == "pipenv" || program == "pdm"),
			second == "-m" && strings.HasPrefix(program, "python"):
			rest = args[1:]
		default:
			program, _, _ = strings.Cut(program, "@")
			return program, args
		}
		for len(rest) > 0 && strings.HasPrefix(rest[0], "-") {
			if (rest[0] == "-p" || rest[0] == "--package" || rest[0] == "--with") && len(rest) > 1 {
				rest = rest[1:]
			}
			rest = rest[1:]
		}
		if len(rest) == 0 {
			return program, args
		}
		argv = rest
	}
}

func takesFiles(program string, args []string) bool {
	scripted := len(args) > 0 && (program == "bun" || program == "deno") && slices.Contains([]string{"run", "task", "test"}, args[0])
	return !scripted && !slices.Contains(strings.Fields(wholeProject), program) && !slices.ContainsFunc(args, func(arg string) bool {
		return arg == "." || arg == "--test" || strings.ContainsAny(arg, "*?") || strings.HasSuffix(arg, "/...")
	})
}

// filesFor returns the files to append to a command. relevant is false when the command checks
// only the files that it is given, and none of its kind changed.
func (c *changes) filesFor(argv []string, mode string, changed []string) (files []string, relevant bool) {
	program, args := unwrapLaunchers(argv)
	if mode == "never" || (mode != "always" && !takesFiles(program, args)) {
		return nil, true
	}
	extensions, size := extensionsFor(program), 0
	if mode == "always" {
		extensions = nil
	}
	for _, file := range changed {
		if extensions != nil && !slices.Contains(extensions, path.Ext(file)) {
			continue
		}
		if info, err := os.Stat(c.path(file)); err != nil || info.IsDir() {
			continue
		}
		if strings.HasPrefix(file, "-") || strings.HasPrefix(file, "@") {
			file = "./" + file
		}
		files = append(files, file)
		size += len(file) + 1
		if size > maxArgumentBytes {
			return nil, true
		}
	}
	return files, len(files) > 0 || extensions == nil
}
