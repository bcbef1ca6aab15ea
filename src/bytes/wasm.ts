// Starts the modules that are compiled from `assembly/*.ts`.
const PAGE_BYTES = 65_536;

/** The modules' own static data, which is scratch space and never outlives a call. */
const STATIC_BYTES = PAGE_BYTES;
/** Pages cost nothing until they are used. */
const SHARED_BYTES = 192 * 2 ** 20;

export interface Wasm<Exports> {
  readonly exports: Exports;
  /** All of its memory, which never grows. Pointers are offsets into it. */
  readonly bytes: Uint8Array<ArrayBuffer>;
  /** Where the room that was asked for begins. */
  readonly room: number;
}

const memoryOf = (bytes: number): WebAssembly.Memory =>
  new WebAssembly.Memory({ initial: Math.ceil(bytes / PAGE_BYTES) });

function start<Exports>(
  binary: BufferSource,
  memory: WebAssembly.Memory,
  room: number,
): Wasm<Exports> {
  const { exports } = new WebAssembly.Instance(new WebAssembly.Module(binary), { env: { memory } });
  return { exports: exports as Exports, bytes: new Uint8Array(memory.buffer), room };
}

/** An instance with a memory of its own, which goes when it does. */
export const privateWasm = <Exports>(binary: BufferSource, roomBytes: number): Wasm<Exports> =>
  start(binary, memoryOf(STATIC_BYTES + roomBytes), STATIC_BYTES);

let shared: WebAssembly.Memory | undefined;
let reserved = STATIC_BYTES;

let sharedBytes = new Uint8Array();

function sharedMemory(): WebAssembly.Memory {
  if (!shared) sharedBytes = new Uint8Array((shared = memoryOf(SHARED_BYTES)).buffer);
  return shared;
}

/** A part of the shared memory, for good. */
export function reserve(length: number): Uint8Array<ArrayBuffer> {
  const bytes = new Uint8Array(sharedMemory().buffer, reserved, length);
  reserved += Math.ceil(length / 64) * 64;
  return bytes;
}

/**
 * An instance in the memory that all such share, so that what one writes the next reads without a
 * copy. It is started on first use.
 */
export function sharedWasm<Exports>(binary: BufferSource, roomBytes: number): () => Wasm<Exports> {
  let wasm: Wasm<Exports> | undefined;
  return () => (wasm ??= start(binary, sharedMemory(), reserve(roomBytes).byteOffset));
}

export interface Lease {
  readonly bytes: Uint8Array<ArrayBuffer>;
  readonly release: () => void;
}

/** Lends buffers in the shared memory. While `most` are out, further ones are ordinary memory. */
export function bufferPool(length: number, most: number): () => Lease {
  const free: Uint8Array<ArrayBuffer>[] = [];
  let made = 0;
  return () => {
    const bytes = free.pop() ?? (made++ < most ? reserve(length) : new Uint8Array(length));
    return {
      bytes,
      release() {
        if (isShared(bytes)) free.push(bytes);
      },
    };
  };
}

export const isShared = (view: ArrayBufferView): boolean => view.buffer === sharedBytes.buffer;

/** Where the bytes lie in the shared memory: where they are, or at `slot` once copied there. */
export function pointerTo(view: ArrayBufferView, slot: number): number {
  if (isShared(view)) return view.byteOffset;
  sharedBytes.set(
    view instanceof Uint8Array
      ? view
      : new Uint8Array(view.buffer, view.byteOffset, view.byteLength),
    slot,
  );
  return slot;
}
