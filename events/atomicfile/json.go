package atomicfile

import (
	"encoding/json"
	"fmt"
	"os"
)

// SaveJSON is WritePrivate for a value.
func SaveJSON[T any](path string, value T) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return fmt.Errorf("encode %s: %w", path, err)
	}
	return WritePrivate(path, append(data, '\n'))
}

// LoadJSON reads what SaveJSON wrote.
func LoadJSON[T any](path string) (value T, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return value, err
	}
	if err := json.Unmarshal(data, &value); err != nil {
		return value, fmt.Errorf("%s is damaged: %w", path, err)
	}
	return value, nil
}
