// Takes credentials and home folders out of all that is made to be sent.
import { checkpointsOf, type Catalog } from '../../model/checkpoint';
import { isDetailList, isDetailMap, textAt, type Detail, type DetailMap } from '../../model/detail';
import { isCredential, LEFT_OUT, namesCredential, withoutCredentials } from './credentials';

/** Clusters mount homes a few folders down: `/mnt/nfs/home/NAME`. A URL's path is no folder. */
const HOME =
  /(?<![\w.~-]|:\/)(?:(?:\/[\w.-]{1,40}){0,3}?\/(?:home\d*|homes|Users|users(?=\/[a-z]))\/[\w@$-][\w.@$-]*|\/root(?=\/)|[A-Za-z]:[\\/]+Users[\\/]+(?:[^\\/"'\n]{1,60}(?=[\\/])|[\w.-]+))/g;
/** Files of several mounts are named from the root, without its slash. */
const LEADING_HOME = /^(?:home\d*|homes|Users)\/[^/]+(?=\/)/;
const MOST_REMEMBERED = 2 ** 18;

const anyOf = (texts: Iterable<string>): string =>
  [...texts]
    .sort((a, b) => b.length - a.length)
    .map((text) => text.replace(/[^\w\s]/g, '\\$&'))
    .join('|') || '(?!)';

/** A secret that could not be a word of some name or message. */
const isDistinct = (secret: string): boolean =>
  secret.length >= 8 && secret.length <= 1000 && !/^[a-z_ ]{0,15}$/.test(secret);

/** The key that an item of a list stands under: the flag before it, or the first of a pair. */
function keyBefore(list: readonly Detail[], at: number): string | undefined {
  const before = list[at - 1];
  if (typeof before !== 'string') return undefined;
  return /^--[^=]+$/.test(before) || list.length === 2 ? before : undefined;
}

/** The key that a field stands under, which its neighbours may tell better than its own name. */
function keyWithin(map: DetailMap, name: string, outer: string): string {
  // Kubernetes names a setting beside its value. Weights & Biases and OmegaConf wrap it.
  if (name === 'value' || name === '_val')
    return textAt(map, 'name') || textAt(map, 'key') || outer;
  const isLogin =
    /^(?:pass|pw)$/.test(name) && ['user', 'username', 'login'].some((it) => map.has(it));
  return isLogin ? 'password' : name;
}

/** Calls `onSecret` for each text that its key gives away, and for none that only its form does. */
export function findSecrets(
  detail: Detail,
  onSecret: (key: string, secret: string) => void,
  key = '',
): void {
  if (typeof detail === 'string') {
    if (isCredential(key, detail)) onSecret(key, detail);
  } else if (isDetailMap(detail)) {
    for (const [name, value] of detail) findSecrets(value, onSecret, keyWithin(detail, name, key));
  } else if (isDetailList(detail)) {
    detail.forEach((item, at) => findSecrets(item, onSecret, keyBefore(detail, at)));
  }
}

export class Redactor {
  /** The keys and kinds of those that have been left out so far. */
  readonly credentials = new Set<string>();
  private hasSeenHome = false;
  private readonly secrets: RegExp;
  private readonly homes: RegExp;
  private readonly plain = new Set<string>();
  private readonly cleaned = new Map<string, string>();
  private readonly taken = new Map<string, number>();

  /** What the catalog shows to be secret goes wherever else it turns up. `home` is the user's own. */
  constructor(catalog: Catalog, home = '') {
    const secrets = new Set<string>();
    const homes = new Set(/^.+[\\/]./.test(home) ? [home] : []);
    const folder = home.slice(1);
    for (const { details, files } of checkpointsOf(catalog)) {
      findSecrets(details, (_, secret) => isDistinct(secret) && secrets.add(secret));
      for (const file of files) {
        const own = folder.includes('/') && file.startsWith(`${folder}/`);
        const found = own ? folder : LEADING_HOME.exec(file)?.[0];
        if (found) homes.add(found);
      }
    }
    this.secrets = new RegExp(anyOf(secrets), 'g');
    this.homes = new RegExp(`(?<![\\w.-])/?(?:${anyOf(homes)})(?![\\w-])`, 'g');
  }

  /** What has been left out so far, for people. */
  get leftOut(): string[] {
    return [...this.credentials, ...(this.hasSeenHome ? ['the home folder in paths'] : [])];
  }

  /** For a message or a setting. */
  text(text: string): string {
    if (this.plain.has(text)) return text;
    const home = (): string => {
      this.hasSeenHome = true;
      return '~';
    };
    const cleaned = withoutCredentials(text.replace(this.secrets, LEFT_OUT), (what) =>
      this.credentials.add(what),
    )
      .replace(HOME, home)
      .replace(this.homes, home);
    if (cleaned === text && this.plain.size < MOST_REMEMBERED) this.plain.add(text);
    return cleaned;
  }

  /** For what identifies: names that differed still differ, and equal ones stay equal. */
  name(name: string): string {
    const known = this.cleaned.get(name);
    if (known !== undefined) return known;
    const text = this.text(name);
    if (text === name) return name;
    const copy = (this.taken.get(text) ?? 0) + 1;
    const unique = copy === 1 ? text : `${text} (${copy})`;
    this.taken.set(text, copy);
    this.cleaned.set(name, unique);
    return unique;
  }

  /** For plain data of the model. Its maps are those whose keys come from a file. */
  all<Data>(data: Data): Data {
    if (typeof data === 'string') return this.name(data) as Data;
    if (typeof data !== 'object' || data === null || ArrayBuffer.isView(data)) return data;
    if (data instanceof Map) return this.map(data as DetailMap) as Data;
    if (Array.isArray(data)) return data.map((item: unknown) => this.all(item)) as Data;
    const fields = Object.entries(data).map(([key, field]) => [key, this.all(field)]);
    return Object.fromEntries(fields) as Data;
  }

  /** A view's parameters name checkpoints and tensors. */
  view(fragment: string): string {
    const params = [...new URLSearchParams(fragment)];
    return new URLSearchParams(params.map(([key, value]) => [key, this.name(value)])).toString();
  }

  private map(map: DetailMap, outer = ''): DetailMap {
    return new Map(
      [...map].map(([key, value]) => [
        this.name(key),
        this.detail(value, keyWithin(map, key, outer)),
      ]),
    );
  }

  private detail(detail: Detail, key: string): Detail {
    if (detail === null || typeof detail === 'boolean') return detail;
    const isSecret =
      typeof detail === 'string'
        ? isCredential(key, detail)
        : namesCredential(key) && (typeof detail === 'object' || /pass|pw|key/i.test(key));
    if (isSecret) {
      this.credentials.add(this.text(key).replace(/^-+/, ''));
      return LEFT_OUT;
    }
    if (typeof detail === 'string') return this.text(detail);
    if (isDetailMap(detail)) return this.map(detail, key);
    if (!isDetailList(detail)) return this.all(detail);
    return detail.map((item, at) => this.detail(item, keyBefore(detail, at) ?? ''));
  }
}
