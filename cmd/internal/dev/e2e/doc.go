// Package e2e holds the tests of `make e2e`, which drive the built binaries with real clients and a real browser.
package e2e
