package driver

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"

	"github.com/weft/weft/internal/cache"
)

// Compiled kernels are kept in the cache, under a key that holds all that they depend on: source, options, compiler and
// device. Some drivers load a binary unchecked, so a file starts with its checksum.
// A cache that fails only costs time.

// CachedBinary returns what was saved under a key, or nil if that is absent or damaged.
func CachedBinary(key string) []byte {
	path, err := binaryPath(key)
	if err != nil {
		return nil
	}
	saved, err := os.ReadFile(path)
	if err != nil || len(saved) <= sha256.Size {
		return nil
	}
	binary := saved[sha256.Size:]
	if !bytes.Equal(saved, withChecksum(binary)) {
		return nil
	}
	return binary
}

// CacheBinary saves a binary under a key.
func CacheBinary(key string, binary []byte) {
	if path, err := binaryPath(key); err == nil {
		_ = cache.Write(path, withChecksum(binary))
	}
}

func binaryPath(key string) (string, error) {
	return cache.Path("kernels", fmt.Sprintf("%x", sha256.Sum256([]byte(key))))
}

func withChecksum(binary []byte) []byte {
	sum := sha256.Sum256(binary)
	return append(sum[:], binary...)
}
