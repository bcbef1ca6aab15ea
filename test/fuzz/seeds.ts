// What is mutated: each part of each fixture that a parser reads, and how it goes back in its place.
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { deflateSync, gunzipSync, gzipSync } from 'node:zlib';
import { unzipSync, zipSync } from 'fflate';
import { pack } from 'msgpackr';
import { blobOrigin } from '../../src/bytes/blob';
import { decompressed } from '../../src/bytes/codecs/whole-file';
import { sourceOf } from '../../src/bytes/sources';
import { ByteReader } from '../../src/encodings/byte-reader';
import { summarise } from '../../src/engine/summarise';
import { sealTar, tarOf } from '../support/archives';
import { ocdbtOf, tableOf } from '../support/stores';
import { hold, scanned, type Files } from './engine';

export interface Seed {
  parser: string;
  name: string;
  bytes: Buffer;
  /** The files to open, or a link's `data`. */
  wrap(bytes: Buffer): Files | string;
  /** About how many bytes one input takes to make and to read. */
  cost: number;
}

const LARGEST_BYTES = 80_000;
const MOST_SIBLINGS = 3;
const ARCHIVED = ['odd-lora-trained', 'odd-pair-stacked-prefixes', 'rust-delta-manager'];
const SUMMARISED = [
  ...ARCHIVED,
  'numpy-f16',
  'odd-gguf-unknown-type',
  'rust-diff-stock-json',
  'rust-dist-metadata-json',
  'rust-exec-inconsistent',
  'rust-fx-graph-json',
  'rust-training-checkpoint',
];

const PARSERS: [parser: string, start: RegExp, path?: RegExp][] = [
  ['GGUF', /^GGUF/],
  ['npy', /^.NUMPY/],
  ['zip', /^PK/],
  ['zstd', /^/, /\.zst$/],
  ['Orbax JSON', /^/, /(_METADATA|\.zarray|zarr\.json|_sharding)$/],
  ['OCDBT', /^\f\xdb/],
  ['HDF5', /^.HDF/],
  ['TensorFlow index', /^/, /\.index$/],
  ['summary', /ckptscope-summary/],
  ['ONNX', /^/, /\.onnx$/],
  ['oxicode', /^/, /graph\.bin$/],
  ['MessagePack', /^/, /\.msgpack$/],
  ['safetensors', /^.{8}\{"/s, /^(?!.*\.json)/],
  ['TensorBoard events', /^/, /tfevents/],
  ['CSV', /^/, /\.csv$/],
  ['pickle', /^/, /\.(pkl|pth|metadata)$/],
  ['index, state and export JSON', /^/, /(index|_state|config|model|weights)\.json$/],
  ['JSON', /^/, /\.jsonl?$/],
  ['Debug text', /^/, /\.(txt|log)$/],
];

const parserOf = (path: string, bytes: Buffer) =>
  PARSERS.find(
    ([, start, name]) => start.test(bytes.toString('latin1', 0, 32)) && name?.test(path) !== false,
  )?.[0];

const sizeOf = (files: Files) => Object.values(files).reduce((sum, { length }) => sum + length, 0);
const zipOf = (files: Files, level: 0 | 1) => Buffer.from(zipSync(files, { level, mtime: '2020' }));

export function filesOf(fixtures: string, name: string): Files {
  const folder = join(fixtures, name, 'input');
  const paths = readdirSync(folder, { recursive: true, encoding: 'utf8' }).sort();
  return Object.fromEntries(
    paths
      .filter((path) => statSync(join(folder, path)).isFile())
      .map((path) => [path.replaceAll('\\', '/'), readFileSync(join(folder, path))]),
  );
}

/** The file itself, and what lies within it. */
function* layersOf(path: string, seed: Omit<Seed, 'parser'>): Iterable<Seed> {
  const within = (name: string, bytes: Buffer, wrap: (bytes: Buffer) => Buffer) => ({
    name: `${seed.name} > ${name}`,
    bytes,
    wrap: (mutated: Buffer) => seed.wrap(wrap(mutated)),
    cost: seed.cost + bytes.length,
  });
  const { bytes } = seed;
  if (path.endsWith('.gz')) {
    yield { ...seed, parser: 'gzip' };
    yield* layersOf(path.slice(0, -3), within('gunzipped', gunzipSync(bytes), gzipSync));
    return;
  }
  if (path.endsWith('.tar') && bytes.includes('ustar')) {
    yield { ...seed, parser: 'tar', wrap: (mutated) => seed.wrap(sealTar(mutated)) };
    return;
  }
  const parser = parserOf(path, bytes);
  if (!parser) return;
  yield { ...seed, parser };
  if (parser === 'safetensors') {
    const end = 8 + bytes.readUInt32LE(0);
    const framed = (header: Buffer) =>
      Buffer.concat([
        Buffer.from(Uint32Array.of(header.length, 0).buffer),
        header,
        bytes.subarray(end),
      ]);
    if (end <= bytes.length) yield { ...within('header', bytes.subarray(8, end), framed), parser };
  }
  if (parser === 'TensorFlow index') {
    // Its one block ends where the footer's first handle begins, less a checksum.
    const footer = new ByteReader(bytes.subarray(-48), 'footer');
    yield { ...within('block', bytes.subarray(0, footer.varint() - 5), tableOf), parser };
  }
  // A rank's file is many zips, one after another.
  if (parser !== 'zip' || path.endsWith('.distcp') || !bytes.includes('PK\x05\x06')) return;
  const members = Object.fromEntries(
    Object.entries(unzipSync(bytes)).map(([name, member]) => [name, Buffer.from(member)]),
  );
  for (const [name, member] of Object.entries(members)) {
    const inner = within(name, member, (mutated) => zipOf({ ...members, [name]: mutated }, 0));
    yield* layersOf(name, { ...inner, cost: inner.cost + sizeOf(members) });
  }
}

/** A file is opened with those that it may refer to, or with a neighbour to be compared with. */
function* seedsOf(name: string, files: Files): Iterable<Seed> {
  const paths = Object.keys(files);
  const refers = paths.some((path) =>
    /rank_\d.*\.pt$|consolidated|^shard-|(index|weights)\.json$|\.(metadata|index)$|_METADATA$/.test(
      path,
    ),
  );
  for (const path of paths.filter((_, at) => refers || at < 8)) {
    const near = paths.filter((other) => paths.length < 3 || dirname(other) === dirname(path));
    const isRun = near.every((other) => /\d/.test(basename(other)));
    const isTree = paths.some((other) => other.endsWith('_METADATA'));
    const kept = isTree ? paths : refers ? near : near.slice(0, isRun ? 1 : MOST_SIBLINGS);
    // A log is refused without a checkpoint.
    const saves = /tfevents|\.csv$/.test(path)
      ? paths.filter((it) => /\.(pt|ckpt|safetensors)$/.test(it))
      : [];
    const company = Object.fromEntries(
      [...kept, ...saves.slice(0, 1), path].map((one) => [one, files[one]!]),
    );
    yield* layersOf(path, {
      name: `${name}/${path}`,
      bytes: files[path]!,
      wrap: (bytes) => ({ ...company, [path]: bytes }),
      cost: sizeOf(company),
    });
  }
}

function* linkSeedsOf(name: string, files: Files): Iterable<Seed> {
  const bytes = Buffer.from(pack({ version: 1, files: Object.entries(files) }));
  const wrap = (packed: Buffer) => deflateSync(packed).toString('base64url');
  const seed = { parser: 'link data', cost: bytes.length };
  yield { ...seed, name: `${name} in a link > MessagePack`, bytes, wrap };
  yield { ...seed, name: `${name} in a link`, bytes: Buffer.from(wrap(bytes)), wrap: String };
}

/** A checksum guards the nodes of a real tree, so these are sealed after they are mutated. */
async function ocdbtSeedOf(files: Files): Promise<Seed> {
  const [path, node] = Object.entries(files).find(([name]) => /^[^/]+\/d\//.test(name))!;
  const sealed = node.subarray(node.lastIndexOf('0cdb20de', undefined, 'hex'));
  const packed = sourceOf(blobOrigin(new Blob([sealed.subarray(14, -4) as BlobPart])));
  const context = { signal: new AbortController().signal, progress: async () => undefined };
  const { origin } = await decompressed(packed, 'zstd', context);
  const bytes = Buffer.from(await sourceOf(origin).read(0, origin.size));
  const folder = path.split('/')[0]!;
  const wrap = (body: Buffer) => ({
    ...files,
    ...Object.fromEntries(
      Object.entries(ocdbtOf(body)).map(([name, data]) => [`${folder}/${name}`, data]),
    ),
  });
  return { parser: 'OCDBT', name: `${path} > node`, bytes, wrap, cost: sizeOf(files) / 10 };
}

export async function allSeeds(fixtures: string) {
  const names = readdirSync(fixtures).filter((name) => existsSync(join(fixtures, name, 'input')));
  const seeds = names.sort().flatMap((name) => [...seedsOf(name, filesOf(fixtures, name))]);
  for (const name of ARCHIVED) {
    const files = filesOf(fixtures, name);
    const tar = tarOf(files);
    const archives = { 'run.zip': zipOf(files, 1), 'run.tar': tar, 'run.tar.gz': gzipSync(tar) };
    for (const [path, bytes] of Object.entries(archives))
      seeds.push(...seedsOf(name, { [path]: bytes }));
    seeds.push(...linkSeedsOf(name, files));
  }
  for (const name of ['orbax-uncompressed', 'orbax-inner-chunks', 'orbax-deep-tree'])
    seeds.push(await ocdbtSeedOf(filesOf(fixtures, name)));
  for (const name of SUMMARISED) {
    const session = await scanned(hold(filesOf(fixtures, name)));
    const { bytes: summary } = await summarise(session, { withValues: true });
    seeds.push(...seedsOf(name, { 'summary.ckptscope': Buffer.from(summary) }));
  }
  return seeds.filter(({ bytes }) => bytes.length <= LARGEST_BYTES);
}
