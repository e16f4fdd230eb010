// Lays out the bundle for Claude Desktop in DIST/mcpb, from the binaries that goreleaser has built.
//
//   node packaging/mcpb/stage.js DIST
"use strict";

const fs = require("fs");
const path = require("path");
const manifest = require("./manifest.json");

const root = path.join(__dirname, "..", "..");
const dist = path.resolve(process.argv[2]);
const readJSON = name => JSON.parse(fs.readFileSync(path.join(dist, name), "utf8"));

function binary(goos, goarch) {
  const built = readJSON("artifacts.json").find(each => each.type === "Binary" && each.goos === goos && each.goarch === goarch);
  return fs.readFileSync(path.resolve(root, built.path));
}

// A manifest chooses by system alone, so both Mac programs go into one universal file. Windows on ARM runs the x64 one.
function universal(programs) {
  const alignBits = 14;
  const align = 2 ** alignBits;
  const header = Buffer.alloc(align);
  header.writeUInt32BE(0xcafebabe, 0);
  header.writeUInt32BE(programs.length, 4);
  const parts = [header];
  let offset = align;
  programs.forEach((program, i) => {
    const [cpu, subtype] = [program.readUInt32LE(4), program.readUInt32LE(8)];
    [cpu, subtype, offset, program.length, alignBits].forEach((value, j) => header.writeUInt32BE(value, 8 + 20 * i + 4 * j));
    const padding = Buffer.alloc(i < programs.length - 1 ? align - (program.length % align) : 0);
    parts.push(program, padding);
    offset += program.length + padding.length;
  });
  return Buffer.concat(parts);
}

const stage = path.join(dist, "mcpb");
const write = (name, data) => fs.writeFileSync(path.join(stage, name), data, { mode: name.startsWith("server") ? 0o755 : 0o644 });
fs.mkdirSync(path.join(stage, "server"), { recursive: true });
write("server/mcp-doctor", universal([binary("darwin", "amd64"), binary("darwin", "arm64")]));
write("server/mcp-doctor.exe", binary("windows", "amd64"));
write("LICENSE", fs.readFileSync(path.join(root, "LICENSE")));
write("manifest.json", JSON.stringify({ ...manifest, version: readJSON("metadata.json").version }, null, 2) + "\n");
