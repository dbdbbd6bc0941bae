// Has Pi send Codex's requests as plain JSON, as it does where the runtime has no zstd.
export default function () {
  process.getBuiltinModule("node:zlib").zstdCompressSync = undefined;
}
