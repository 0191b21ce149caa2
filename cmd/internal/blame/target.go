package blame

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// Target is some lines of a file. A Last of 0 is the file's end.
type Target struct {
	File        string
	First, Last int
}

// ParseTarget reads FILE, FILE:12, FILE:12-30 or FILE:12-, relative to dir. A file whose own name ends so is taken whole.
func ParseTarget(text, dir string) (Target, error) {
	if text == "" {
		return Target{}, errors.New("name a file, as in cart.go or cart.go:12-30")
	}
	if !filepath.IsAbs(text) {
		text = filepath.Join(dir, text)
	}
	colon := strings.LastIndexByte(text, ':')
	if colon < 0 || exists(text) {
		return Target{File: text, First: 1}, nil
	}
	file, lines := text[:colon], text[colon+1:]
	from, to, isRange := strings.Cut(strings.Replace(lines, ",", "-", 1), "-")
	first, err := strconv.Atoi(from)
	if err != nil && !exists(file) {
		return Target{File: text, First: 1}, nil
	}
	target := Target{File: file, First: first, Last: first}
	if isRange && err == nil {
		target.Last = 0
		if to != "" {
			target.Last, err = strconv.Atoi(to)
		}
	}
	if err != nil || first < 1 || (to != "" && target.Last < first) {
		return Target{}, fmt.Errorf("%q names no lines: use 12, 12-30 or 12-, counting from 1", lines)
	}
	return target, nil
}

func exists(file string) bool {
	_, err := os.Lstat(file)
	return err == nil
}
