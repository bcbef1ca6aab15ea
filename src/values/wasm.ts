const PAGE_BYTES = 65_536;

export interface Wasm<Exports> {
  readonly exports: Exports;
  /** All of its memory, which never grows. Pointers are offsets into it. */
  readonly bytes: Uint8Array<ArrayBuffer>;
  /** Where the room that was asked for begins. */
  readonly room: number;
}

/** A compiled `assembly/*.ts` module with `roomBytes` free for the caller, started on first use. */
export function lazyWasm<Exports>(
  binary: Uint8Array<ArrayBuffer>,
  roomBytes: number,
): () => Wasm<Exports> {
  let wasm: Wasm<Exports> | undefined;
  return () => {
    if (wasm) return wasm;
    const { exports } = new WebAssembly.Instance(new WebAssembly.Module(binary));
    const memory = exports.memory as WebAssembly.Memory;
    const room = memory.grow(Math.ceil(roomBytes / PAGE_BYTES)) * PAGE_BYTES;
    return (wasm = { exports: exports as Exports, bytes: new Uint8Array(memory.buffer), room });
  };
}
