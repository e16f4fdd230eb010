package probes

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/gzip"
	"crypto/sha1"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"mcp-doctor/internal/evidence"
)

type comparison struct {
	files  int
	damage []evidence.Damage
	// unverified means that the tarball is gone or unsound, which says nothing about the installed files.
	unverified bool
}

// compareAll checks every installed package against its tarball in npm's content store.
func compareAll(cache *evidence.Cache, packages map[string]lockedPackage) {
	// An install script may change its own package, and also move files out of its optional dependencies.
	scripted := map[string]bool{}
	for key, locked := range packages {
		if locked.HasInstallScript {
			scripted[packageName(key)] = true
			for name := range locked.OptionalDependencies {
				scripted[name] = true
			}
		}
	}
	keys := slices.Sorted(maps.Keys(packages))
	results := make([]comparison, len(keys))
	slots := make(chan struct{}, runtime.NumCPU())
	var work sync.WaitGroup
	for i, key := range keys {
		slots <- struct{}{}
		work.Go(func() {
			results[i] = comparePackage(cache, key, packages[key])
			<-slots
		})
	}
	work.Wait()

	unverified := 0
	for i, result := range results {
		cache.Files += result.files
		if result.unverified {
			unverified++
		}
		for _, damage := range result.damage {
			if scripted[packageName(keys[i])] && damage.File != "" {
				cache.Scripted++
			} else {
				addDamage(cache, damage)
			}
		}
	}
	if unverified > 0 {
		cache.Skipped = fmt.Sprintf("npm has no tarball to compare with for %d of %d packages", unverified, len(keys))
	}
}

func comparePackage(cache *evidence.Cache, key string, locked lockedPackage) comparison {
	folder, name := filepath.Join(cache.Folder, key), packageName(key)
	switch {
	case locked.Link || locked.InBundle || locked.Optional && !exists(folder):
		return comparison{}
	case !exists(folder):
		return comparison{damage: []evidence.Damage{{Package: name, Kind: evidence.Missing}}}
	}
	tarball, digest, want := openTarball(cache.Root, locked.Integrity)
	if tarball == nil {
		return comparison{unverified: true}
	}
	defer tarball.Close()
	packed := bufio.NewReader(io.TeeReader(tarball, digest))
	harms, err := compareArchive(packed, folder)
	_, _ = io.Copy(io.Discard, packed)
	if err != nil || !bytes.Equal(digest.Sum(nil), want) {
		return comparison{unverified: true}
	}
	result := comparison{files: len(harms)}
	for _, file := range slices.Sorted(maps.Keys(harms)) {
		if harms[file] != "" {
			result.damage = append(result.damage, evidence.Damage{Package: name, File: file, Kind: harms[file]})
		}
	}
	return result
}

func openTarball(root, integrity string) (file *os.File, digest hash.Hash, want []byte) {
	for one := range strings.FieldsSeq(integrity) {
		algorithm, encoded, _ := strings.Cut(one, "-")
		want, err := base64.StdEncoding.DecodeString(encoded)
		newHash := map[string]func() hash.Hash{"sha512": sha512.New, "sha1": sha1.New}[algorithm]
		if err != nil || len(want) < 3 || newHash == nil {
			continue
		}
		name := hex.EncodeToString(want)
		if file, err := os.Open(filepath.Join(root, "_cacache", "content-v2", algorithm, name[:2], name[2:4], name[4:])); err == nil {
			return file, newHash(), want
		}
	}
	return nil, nil, nil
}

// compareArchive gives each file of a tarball with its harm, if any. Of two entries with one name the later wins.
func compareArchive(packed io.Reader, folder string) (map[string]evidence.Harm, error) {
	unpacked, err := gzip.NewReader(packed)
	if err != nil {
		return nil, err
	}
	archive := tar.NewReader(unpacked)
	harms, spelling := map[string]evidence.Harm{}, map[string]string{}
	published := bufio.NewReaderSize(nil, 32<<10)
	buffers := [2][]byte{make([]byte, 32<<10), make([]byte, 32<<10)}
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return harms, nil
		} else if err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			return nil, err
		}
		_, name, _ := strings.Cut(header.Name, "/")
		// npm renames or drops .gitignore, and may write it over .npmignore.
		if base := path.Base(name); header.Typeflag != tar.TypeReg || !filepath.IsLocal(name) || base == ".gitignore" || base == ".npmignore" {
			continue
		}
		name = path.Clean(name)
		// Where letter case does not count, a later file replaces one that differs only in case.
		if earlier, ok := spelling[strings.ToLower(name)]; ok && runtime.GOOS != "linux" {
			delete(harms, earlier)
		}
		spelling[strings.ToLower(name)] = name
		published.Reset(archive)
		harms[name] = compareFile(published, header.Size, filepath.Join(folder, name), buffers)
	}
}

func compareFile(published *bufio.Reader, size int64, path string, buffers [2][]byte) evidence.Harm {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return evidence.Missing
	} else if err != nil {
		return ""
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return ""
	}
	var want io.Reader = published
	// npm takes the CR out of a program's #! line.
	if head, _ := published.Peek(2048); info.Size() == size-1 && bytes.HasPrefix(head, []byte("#!")) {
		if end := bytes.IndexByte(head, '\n'); end > 0 && head[end-1] == '\r' {
			line := bytes.Clone(head[:end-1])
			_, _ = published.Discard(end)
			want, size = io.MultiReader(bytes.NewReader(line), published), size-1
		}
	}
	if info.Size() < size {
		return evidence.Truncated
	} else if info.Size() > size {
		return evidence.Altered
	}
	for {
		n, err := io.ReadFull(want, buffers[0])
		if m, _ := io.ReadFull(file, buffers[1][:n]); !bytes.Equal(buffers[0][:n], buffers[1][:m]) {
			return evidence.Altered
		}
		if err != nil {
			return ""
		}
	}
}
