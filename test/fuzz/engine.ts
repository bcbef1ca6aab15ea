// The engine with nothing between its parts: files lie in memory, and a job is a call.
import { checkRange } from '../../src/bytes/source';
import { readPathsWith } from '../../src/bytes/sources';
import { catalogOf } from '../../src/engine/catalog';
import { JOB_MODULES } from '../../src/engine/job';
import { openInputs } from '../../src/engine/opener';
import type { Pool } from '../../src/engine/pool';
import { Session } from '../../src/engine/session';
import type { InputFile } from '../../src/model/origin';

export type Files = Record<string, Buffer>;

const { signal } = new AbortController();
const nothing = () => undefined;
export const jobContext = { signal, emit: nothing, transfer: nothing, yieldIfDue: async () => {} };

const modules = new Map<string, Promise<Record<string, Function>>>();

export const pool = {
  width: 1,
  release: nothing,
  async run(name: string, input: unknown, { onUpdate = nothing } = {}) {
    const [module, job] = name.split('.') as [keyof typeof JOB_MODULES, string];
    if (!modules.has(module)) modules.set(module, JOB_MODULES[module]());
    return (await modules.get(module))![job]!(input, { ...jobContext, emit: onUpdate });
  },
} as unknown as Pool;

let held = new Map<string, Buffer>();
let origins = 0;

readPathsWith((origin) => {
  const bytes = held.get(origin.id);
  if (!bytes) throw new Error(`It reached for ${origin.path}, which was not opened.`);
  async function read(offset: number, length: number) {
    checkRange(origin.size, offset, length);
    return new Uint8Array(bytes!.buffer, bytes!.byteOffset + offset, length);
  }
  async function* stream(offset: number, length: number) {
    const chunk = await read(offset, length);
    if (length > 0) yield chunk;
  }
  return { origin, size: origin.size, read, stream };
});

/** The files of the call before are gone. */
export function hold(files: Files): InputFile[] {
  held = new Map();
  return Object.entries(files).map(([path, bytes]) => {
    const id = `memory ${origins++}`;
    held.set(id, bytes);
    return { path, origin: { kind: 'path', id, path, size: bytes.length, modifiedMs: 0 } };
  });
}

export const list = async (inputs: InputFile[]) =>
  catalogOf(await openInputs(pool, inputs, inputs, { signal, onProgress: nothing }));

export async function scanned(inputs: InputFile[]) {
  const session = new Session(pool);
  await session.open(inputs);
  await session.scan();
  return session;
}
