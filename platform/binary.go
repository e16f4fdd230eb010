package platform

import (
	"bytes"
	"encoding/binary"
	"io"
	"runtime"
)

// BinaryTarget names the system and processor that a program was built for, as GOOS and GOARCH do.
// Either is empty when it is not known. Of a universal binary's processors it gives ours, or else the first.
func BinaryTarget(path string) (system, arch string) {
	file, ok := openRegular(path)
	if !ok {
		return "", ""
	}
	defer file.Close()
	return binaryTarget(file, runtime.GOARCH)
}

// Loader gives the program that the system needs in order to start a 64-bit, little-endian ELF binary, or "".
// debug/elf would add its decompressors to every release.
func Loader(path string) string {
	file, ok := openRegular(path)
	if !ok {
		return ""
	}
	defer file.Close()
	const interp, maxPath = 3, 4096
	var header [64]byte
	if _, err := file.ReadAt(header[:], 0); err != nil || string(header[:6]) != "\x7fELF\x02\x01" {
		return ""
	}
	little := binary.LittleEndian
	table, size, count := int64(little.Uint64(header[32:])), int64(little.Uint16(header[54:])), int64(little.Uint16(header[56:]))
	for i := range count {
		var segment [40]byte
		if _, err := file.ReadAt(segment[:], table+i*size); err != nil {
			break
		} else if little.Uint32(segment[:]) == interp {
			name := make([]byte, min(little.Uint64(segment[32:]), maxPath))
			_, _ = file.ReadAt(name, int64(little.Uint64(segment[8:])))
			name, _, _ = bytes.Cut(name, []byte{0})
			return string(name)
		}
	}
	return ""
}

func binaryTarget(file io.ReaderAt, ours string) (system, arch string) {
	var head [1024]byte
	if n, _ := file.ReadAt(head[:], 0); n < 28 {
		return "", ""
	}
	little, big := binary.LittleEndian, binary.BigEndian
	switch string(head[:4]) {
	case "\x7fELF":
		return elfTarget(head[:])
	case "\xcf\xfa\xed\xfe", "\xce\xfa\xed\xfe":
		return "darwin", machArch(little.Uint32(head[4:]))
	case "\xfe\xed\xfa\xce", "\xfe\xed\xfa\xcf":
		return "darwin", machArch(big.Uint32(head[4:]))
	case "\xca\xfe\xba\xbe":
		return universalTarget(head[:], 20, ours)
	case "\xca\xfe\xba\xbf":
		return universalTarget(head[:], 32, ours)
	}
	if string(head[:2]) != "MZ" {
		return "", ""
	}
	var pe [6]byte
	if n, _ := file.ReadAt(pe[:], int64(little.Uint32(head[0x3c:]))); n < len(pe) || string(pe[:4]) != "PE\x00\x00" {
		return "", ""
	}
	return "windows", map[uint16]string{0x14c: "386", 0x8664: "amd64", 0x1c4: "arm", 0xaa64: "arm64"}[little.Uint16(pe[4:])]
}

func elfTarget(head []byte) (system, arch string) {
	// Linux programs seldom name their system.
	system = map[byte]string{0: "linux", 3: "linux", 2: "netbsd", 9: "freebsd", 12: "openbsd"}[head[7]]
	if bigEndian := head[5] == 2; bigEndian {
		return system, map[uint16]string{21: "ppc64", 22: "s390x"}[binary.BigEndian.Uint16(head[18:])]
	}
	machines := map[uint16]string{3: "386", 21: "ppc64le", 40: "arm", 62: "amd64", 183: "arm64", 243: "riscv64", 258: "loong64"}
	return system, machines[binary.LittleEndian.Uint16(head[18:])]
}

func machArch(cpu uint32) string {
	const wide = 1 << 24
	return map[uint32]string{7: "386", 7 | wide: "amd64", 12: "arm", 12 | wide: "arm64", 18: "ppc", 18 | wide: "ppc64"}[cpu]
}

func universalTarget(head []byte, entrySize uint32, ours string) (system, arch string) {
	// A Java class starts with the same bytes, but then comes its version, which is at least 45.
	count := binary.BigEndian.Uint32(head[4:])
	if count == 0 || count > 30 {
		return "", ""
	}
	for i := range count {
		if each := machArch(binary.BigEndian.Uint32(head[8+i*entrySize:])); arch == "" || each == ours {
			arch = each
		}
	}
	return "darwin", arch
}
