// What people paste, turned into what can be fetched.
import { ScopeError } from '../../model/errors';
import { HUB } from './network';

export interface FileAddress {
  readonly kind: 'file';
  readonly url: string;
  /** The host, the folders and the name, without the parts that only route the request. */
  readonly place: readonly string[];
}

export interface RepositoryAddress {
  readonly kind: 'repository';
  readonly listUrl: string;
  /** The address of a file, by its path in the repository. */
  fileAt(path: string): FileAddress;
}

export interface BucketAddress {
  readonly kind: 'bucket';
  readonly bucket: string;
  /** Of an object, or of a folder of them. */
  readonly key: string;
  readonly fileAt: (key: string) => FileAddress;
}

const HUB_HOSTS = ['huggingface.co', 'www.huggingface.co', 'hf.co'];
export const GITHUB_RAW = 'https://raw.githubusercontent.com/';
export const GITHUB_LFS = 'https://media.githubusercontent.com/media/';

export const encodePath = (path: string): string =>
  path.split('/').map(encodeURIComponent).join('/');

function decoded(segment: string): string {
  try {
    return decodeURIComponent(segment).replaceAll('/', '-');
  } catch {
    return segment;
  }
}

const file = (url: string, place: readonly string[]): FileAddress => ({
  kind: 'file',
  url,
  place: place.map(decoded),
});

const refuse = (message: string): never => {
  throw new ScopeError('unsupported', message);
};

/** A repository at another revision is another folder, so that two revisions can be compared. */
const folderOf = (name: string, revision: string): string =>
  revision === 'main' ? name : `${name}@${revision}`;

function hubAddress(segments: readonly string[]): FileAddress | RepositoryAddress {
  const type = segments[0] === 'datasets' || segments[0] === 'spaces' ? segments[0] : 'models';
  const rest = segments.slice(type === 'models' ? 0 : 1);
  const verbs = ['tree', 'blob', 'resolve', 'raw'];
  // The oldest repositories have no owner.
  const idLength = verbs.includes(rest[1] ?? '') ? 1 : 2;
  const id = rest.slice(0, idLength);
  const [verb = 'tree', revision = 'main', ...path] = rest.slice(idLength);
  if (id.length === 0 || !verbs.includes(verb))
    refuse('Give the address of a Hugging Face repository, or of a file or a folder in one.');

  const root = [HUB, ...(type === 'models' ? [] : [type]), ...id, 'resolve', revision];
  const place = ['huggingface', ...id.slice(0, -1), folderOf(id.at(-1) ?? '', revision)];
  const at = (inside: readonly string[]): FileAddress =>
    file([...root, ...inside].join('/'), [...place, ...inside]);
  if (verb !== 'tree' && path.length > 0) return at(path);
  return {
    kind: 'repository',
    listUrl: `${[HUB, 'api', type, ...id, 'tree', revision, ...path].join('/')}?recursive=true`,
    fileAt: (inside) => at(encodePath(inside).split('/')),
  };
}

function githubAddress(url: URL, segments: readonly string[]): FileAddress {
  const [owner = '', name = '', verb, revision = '', ...path] = segments;
  if (verb === 'releases' && segments.includes('download'))
    return file(url.href, ['github', ...segments]);
  if ((verb !== 'blob' && verb !== 'raw') || path.length === 0)
    refuse('Give the address of a file on GitHub. For a folder, give each of its files.');
  const raw = GITHUB_RAW + [owner, name, revision, ...path].join('/');
  return file(raw, ['github', owner, folderOf(name, revision), ...path]);
}

/** As the AWS command takes it: all after the bucket is the key, with nothing encoded. */
function bucketAddress(address: string): BucketAddress {
  const [, , bucket = '', ...path] = address.split('/');
  if (!/^[\w.-]+$/.test(bucket)) refuse('Give a bucket as s3://BUCKET/PREFIX.');
  return {
    kind: 'bucket',
    bucket,
    key: path.join('/'),
    fileAt: (key) =>
      file(`s3://${bucket}/${encodePath(key)}`, ['s3', bucket, ...encodePath(key).split('/')]),
  };
}

export function parseAddress(address: string): FileAddress | RepositoryAddress | BucketAddress {
  if (/^s3:\/\//i.test(address)) return bucketAddress(address);
  const url = URL.canParse(address) ? new URL(address) : refuse('This is not a web address.');
  if (url.protocol === 'gs:')
    refuse("Give the object's https address, public or signed. The bucket must allow CORS.");
  if (url.protocol !== 'https:' && url.protocol !== 'http:')
    refuse('Only http and https addresses can be opened.');
  if (url.username || url.password)
    refuse('An address may not hold a password. Use a signed address.');
  url.hash = '';
  const segments = url.pathname.split('/').filter(Boolean);
  if (HUB_HOSTS.includes(url.host)) return hubAddress(segments);
  if (url.host === 'github.com') return githubAddress(url, segments);
  if (url.pathname.endsWith('/'))
    refuse('A folder on a web host cannot be listed. Give its files, or its shard index.');
  return file(url.href, [url.hostname, ...segments]);
}

const namesIn = (relativePath: string): string[] =>
  relativePath.split('/').filter((name) => name !== '.');

/** On the same host as `base`, in or under its folder. Undefined for a path that could lead elsewhere. */
export function addressBelow(base: string, relativePath: string): string | undefined {
  const names = namesIn(relativePath);
  const isPlain = (name: string): boolean => name !== '..' && /^[^\\\p{Surrogate}]+$/u.test(name);
  if (names.length === 0 || !names.every(isPlain)) return undefined;
  const url = new URL(`./${encodePath(names.join('/'))}`, base);
  // A token for a whole container, as Azure signs them, opens the neighbours too.
  url.search = new URL(base).search;
  return url.href;
}

/** A file that another one names. */
export function siblingAddress(of: FileAddress, relativePath: string): FileAddress | undefined {
  const url = addressBelow(of.url, relativePath);
  if (url === undefined) return undefined;
  return { kind: 'file', url, place: [...of.place.slice(0, -1), ...namesIn(relativePath)] };
}
