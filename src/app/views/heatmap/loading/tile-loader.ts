import { create } from 'zustand';
import { gridOf, type Grid } from '../../../../measure/tiles/bands';
import { boxesOf } from '../../../../measure/tiles/boxes';
import { costOf } from '../../../../measure/tiles/cost';
import { pictureOf } from '../../../../measure/tiles/overview';
import {
  overlaps,
  spanOf,
  type Area,
  type Pair,
  type Sheet,
} from '../../../../measure/tiles/sheet';
import { buffersOf, type Tile } from '../../../../measure/tiles/tile';
import { UNASKED_FETCH_BYTES } from '../../../../engine/snapshot';
import { toScopeError } from '../../../../model/errors';
import { hasValues, type Tensor } from '../../../../model/tensor';
import { backend } from '../../../state/session';
import { boundedCache } from './caches';

const CACHE_BYTES = 96 * 2 ** 20;
/** With more than this to read, a sampled picture comes first. */
const SAMPLE_ABOVE_BYTES = 64 * 2 ** 20;
/** A zoom passes through many levels, and only the one where it rests is read. */
const REST_MS = 70;
/** A stored overview with this many bins across the view beats a sample. */
const FINE_ENOUGH_BINS = 24;
/** Drawing each band as it comes would take time from reading the rest. */
const PROGRESS_MS = 300;
const MAX_EARLIER_TILES = 1024;

const cache = boundedCache<Tile>(CACHE_BYTES, (tile) =>
  buffersOf(tile).reduce((bytes, buffer) => bytes + buffer.byteLength, 500),
);

/** How many bands are being read. Work that can wait, waits for none. */
export const useReading = create<number>(() => 0);

/** What there is to draw of one tensor. */
export interface Picture {
  /** The coarsest first; each covers those before it. */
  readonly layers: readonly Tile[];
  /** The best at hand to take colours and profiles from. */
  readonly tiles: readonly Tile[];
  /** `coarse` is exact, from another zoom; `stored` is from a portrait. */
  readonly quality: 'none' | 'sampled' | 'stored' | 'coarse' | 'exact';
  /** The share of the view that is in, while the rest is read. */
  readonly progress?: number;
  /** What the exact picture would fetch, where that needs the user's word. */
  readonly askBytes?: number;
  readonly error?: string;
}

export const NO_PICTURE: Picture = { layers: [], tiles: [], quality: 'none' };

const spanning = (areas: readonly Area[]): Area => ({
  start: areas[0]!.start,
  end: areas.at(-1)!.end,
});

/** A timer, since frames stop in a hidden tab. */
const afterPaint = (): Promise<void> => new Promise((resolve) => setTimeout(resolve, 10));

const cellsIn = ({ bin }: Tile): number => bin[0] * bin[1];

/** Keeps the tiles of one tensor's view coming. */
export class TileLoader {
  picture = NO_PICTURE;
  private wanted?: { readonly key: string; readonly bin: Pair; readonly grid: Grid };
  /** Those in view, held here so that the cache cannot drop them. */
  private held = new Map<string, Tile>();
  private earlier: readonly Tile[] = [];
  private sample: readonly Tile[] = [];
  private readonly stored: readonly Tile[];
  private readonly jobs = new Map<string, AbortController>();
  private timer?: ReturnType<typeof setTimeout>;
  private publishedMs = 0;
  private askBytes?: number;
  private error?: string;

  constructor(
    private readonly tensor: Tensor,
    private readonly sheet: Sheet,
    private readonly onChange: () => void,
  ) {
    const overview = tensor.portrait?.overview;
    const stored = overview && pictureOf(tensor.shape, overview);
    this.stored = stored?.sheet.key === sheet.key ? [stored.tile] : [];
  }

  look(view: Area, bin: Pair): void {
    if (!hasValues(this.tensor)) {
      if (this.picture === NO_PICTURE)
        this.show({ layers: this.stored, tiles: this.stored, quality: 'stored' });
      return;
    }
    const grid = gridOf(this.tensor, this.sheet, view, bin);
    const areas = grid.bands.flat();
    const whole = spanning(areas);
    const key = [bin, whole.start, whole.end].join('/');
    if (key === this.wanted?.key) return;
    const isFirst = !this.wanted;
    this.wanted = { key, bin, grid };
    this.askBytes = this.error = undefined;
    const known = areas.flatMap((area) => {
      const name = this.nameOf(area, bin);
      const tile = this.held.get(name) ?? cache.get(name);
      return tile ? [[name, tile] as const] : [];
    });
    // Each zoom that is kept must be painted: the coarsest shows the most, and the latest the best.
    const older = this.earlier.filter(
      ({ area, bin: own }) => !this.held.has(this.nameOf(area, own)),
    );
    const all = [...older, ...this.held.values()];
    const coarsest = Math.max(...all.map(cellsIn));
    const isLatest = (tile: Tile): boolean => cellsIn(tile) === cellsIn(all.at(-1)!);
    this.earlier = [
      ...all.filter((tile) => cellsIn(tile) === coarsest),
      ...all.filter(
        (tile) => cellsIn(tile) < coarsest && isLatest(tile) && overlaps(tile.area, whole),
      ),
    ].slice(-MAX_EARLIER_TILES);
    this.held = new Map(known);
    clearTimeout(this.timer);
    if (isFirst) this.read();
    else this.timer = setTimeout(() => this.read(), REST_MS);
    this.publish();
  }

  /** The user's word to fetch what is in view, whatever its size. */
  allow(): void {
    this.read(Infinity);
  }

  close(): void {
    clearTimeout(this.timer);
    for (const job of this.jobs.values()) job.abort();
  }

  private nameOf({ start }: Area, bin: Pair): string {
    return [this.tensor.id, this.sheet.key, bin, start].join('|');
  }

  private read(allowedBytes = UNASKED_FETCH_BYTES): void {
    const { tensor, sheet } = this;
    const { key, bin, grid } = this.wanted!;
    const missing = grid.bands
      .map((band) => band.filter((area) => !this.held.has(this.nameOf(area, bin))))
      .filter((band) => band.length > 0)
      .map(spanning);
    const { bytes, remoteBytes } = costOf(
      tensor,
      missing.flatMap((area) => boxesOf(sheet, area)),
    );
    this.askBytes = remoteBytes > allowedBytes ? remoteBytes : undefined;

    // The bands' streams would take the disk and the cores from the first picture.
    let sampled: Promise<unknown> | undefined;
    const jobs = new Map<string, (signal: AbortSignal) => Promise<void>>();
    const area = spanning(grid.bands.flat());
    const isStoredFine = this.stored.some(
      (tile) => spanOf(area)[grid.major] >= FINE_ENOUGH_BINS * tile.bin[grid.major],
    );
    const isBare = this.earlier.length + this.sample.length + this.stored.length === 0;
    if (
      this.askBytes ? !isStoredFine && !this.isCovered(area) : isBare && bytes > SAMPLE_ABOVE_BYTES
    ) {
      jobs.set(`sample ${key}`, async (signal) => {
        const request = { tensor, sheet, area, major: grid.major };
        const sampling = backend.pool.run('heatmap.sample', request, { signal });
        sampled = sampling.then(afterPaint, () => undefined);
        const sample = await sampling;
        this.sample = [
          ...this.sample
            .filter((tile) => cellsIn(tile) > cellsIn(sample[0]!))
            .slice(0, MAX_EARLIER_TILES),
          ...sample,
        ];
      });
    }
    for (const band of this.askBytes ? [] : missing) {
      jobs.set([bin, band.start, band.end].join('/'), async (signal) => {
        await sampled;
        const request = { tensor, sheet, area: band, bin, tileBins: grid.tileBins };
        for (const tile of await backend.pool.run('heatmap.tiles', request, { signal }))
          this.keep(tile);
      });
    }
    for (const [name, job] of this.jobs) if (!jobs.has(name)) job.abort();
    for (const [name, work] of jobs)
      if (this.jobs.get(name)?.signal.aborted !== false) void this.run(name, work);
    this.publish();
  }

  private async run(name: string, work: (signal: AbortSignal) => Promise<void>): Promise<void> {
    const job = new AbortController();
    this.jobs.set(name, job);
    useReading.setState((count) => count + 1);
    try {
      await work(job.signal);
    } catch (error) {
      if (job.signal.aborted) return;
      this.error = toScopeError(error).message;
      this.close();
    } finally {
      if (this.jobs.get(name) === job) this.jobs.delete(name);
      useReading.setState((count) => count - 1);
    }
    const isDue =
      performance.now() - this.publishedMs > PROGRESS_MS || this.picture.quality === 'none';
    if (isDue || this.error || [...this.jobs.values()].every(({ signal }) => signal.aborted))
      this.publish();
  }

  private keep(tile: Tile): void {
    const name = this.nameOf(tile.area, tile.bin);
    cache.set(name, tile);
    this.held.set(name, tile);
  }

  /** Whether exact tiles of other zooms hold all of an area. Those of one zoom never overlap. */
  private isCovered({ start, end }: Area): boolean {
    const shared = (tile: Tile, d: 0 | 1): number =>
      Math.max(0, Math.min(end[d], tile.area.end[d]) - Math.max(start[d], tile.area.start[d]));
    const coarsest = this.earlier.filter((tile) => cellsIn(tile) === cellsIn(this.earlier[0]!));
    const cells = coarsest.reduce((sum, tile) => sum + shared(tile, 0) * shared(tile, 1), 0);
    return cells >= (end[0] - start[0]) * (end[1] - start[1]);
  }

  private publish(): void {
    const { bin, grid } = this.wanted!;
    const areas = grid.bands.flat();
    const exact = areas.flatMap((area) => this.held.get(this.nameOf(area, bin)) ?? []);
    if (exact.length === areas.length)
      return this.show({ layers: exact, tiles: exact, quality: 'exact' });

    const whole = spanning(areas);
    const inView = (tiles: readonly Tile[]) => tiles.filter(({ area }) => overlaps(area, whole));
    const [sample, earlier] = [inView(this.sample), inView(this.earlier)];
    const isCovered = this.isCovered(whole);
    const quality = isCovered
      ? 'coarse'
      : sample.length > 0
        ? 'sampled'
        : this.stored.length > 0
          ? 'stored'
          : earlier.length > 0
            ? 'coarse'
            : 'none';
    const { askBytes, error } = this;
    this.show({
      layers: [
        ...new Set([...(isCovered ? [] : [...this.stored, ...sample]), ...earlier, ...exact]),
      ],
      tiles: { coarse: earlier, sampled: sample, stored: this.stored, none: [] }[quality],
      quality,
      progress: askBytes || error ? undefined : exact.length / areas.length,
      askBytes,
      error,
    });
  }

  private show(picture: Picture): void {
    this.picture = picture;
    this.publishedMs = performance.now();
    this.onChange();
  }
}
