import type { Claim, Layout } from './layout';

interface Registration {
  /** Its code is loaded only where some path matches this. */
  readonly mark: RegExp;
  load(): Promise<Layout>;
}

/** They claim in this order. The files that are left are recognised one by one. */
const LAYOUTS = {
  orbax: {
    mark: /(^|\/)(_CHECKPOINT_METADATA|_METADATA|manifest\.ocdbt|\.zarray)$/,
    load: () => import('./orbax'),
  },
  tensorflow: {
    mark: /\.(index|data-\d{5}-of-\d{5})$|(^|\/)saved_model\.pb(txt)?$/,
    load: () => import('./tensorflow'),
  },
  kerasShards: {
    mark: /(\.weights\.json|_\d{5}\.weights\.h5)$/,
    load: () => import('./keras-shards'),
  },
  distributed: {
    mark: /(^|\/)(__\d+)?\.metadata$|\.distcp$/,
    load: () => import('./distributed'),
  },
  rankShards: {
    mark: /(^|\/)shard-\d+-model-\d+-of-\d+\.safetensors$/,
    load: () => import('./distributed/rank-shards'),
  },
  zero: { mark: /mp_rank_\d+.*_states\.pt$/, load: () => import('./zero') },
  llamaParts: { mark: /(^|\/)consolidated\.\d+\.pth?$/, load: () => import('./ranks/meta') },
  ranks: { mark: /rank[-_=]?\d/i, load: () => import('./ranks') },
  trainer: {
    mark: /(^|\/)trainer_state[^/]*\.json(\.gz|\.zst)?$/i,
    load: () => import('./trainer'),
  },
  shards: {
    mark: /index[^/]*\.json(\.gz|\.zst)?$|\d-of-\d+\.[^/]*$/i,
    load: () => import('./shards'),
  },
} satisfies Record<string, Registration>;

export type LayoutName = keyof typeof LAYOUTS;

export interface LayoutClaim extends Claim {
  readonly layout: LayoutName;
}

export const loadLayout = (name: LayoutName): Promise<Layout> => LAYOUTS[name].load();

/** macOS names its `._` files after those that they describe. */
const SHADOW = /(^|\/)(\._|(__MACOSX|\.git)\/)/;

export async function claimsAmong(paths: readonly string[]): Promise<LayoutClaim[]> {
  const claims: LayoutClaim[][] = [];
  let free = paths.filter((path) => !SHADOW.test(path));
  for (const layout of Object.keys(LAYOUTS) as LayoutName[]) {
    if (!free.some((path) => LAYOUTS[layout].mark.test(path))) continue;
    const made = (await loadLayout(layout)).claim(free);
    const taken = new Set(made.flatMap(({ files }) => files));
    free = free.filter((path) => !taken.has(path));
    claims.push(made.map((claim) => ({ ...claim, layout })));
  }
  return claims.flat();
}
