// Files of bare values that an index points into. One that is missing or short spoils only what lies in it.
import { cutOff, isSize, unreadable } from '../formats/stored';
import type { Problem } from '../model/checkpoint';
import type { Origin, Span } from '../model/origin';
import type { Values } from '../model/tensor';
import { plural } from '../model/wording';
import type { LayoutContext } from './layout';

interface Loss {
  /** How long the file should be, at the least. */
  end: number;
  readonly tensors: Set<string>;
}

export class DataFiles {
  private readonly origins = new Map<string, Origin | undefined>();
  private readonly losses = new Map<string, Loss>();

  /** Messages name the files from `folder` on. */
  constructor(
    private readonly context: LayoutContext,
    private readonly folder: string,
  ) {}

  /** The bytes, or why `tensor` cannot have them. Without a length, they are all of the file. */
  locate(path: string, offset: number, length: number | undefined, tensor?: string): Span | Values {
    if (!this.origins.has(path)) this.origins.set(path, this.context.source(path)?.origin);
    const origin = this.origins.get(path);
    const end = offset + (length ?? origin?.size ?? 0);
    if (![offset, end - offset].every(isSize))
      return unreadable('Its place in the index is impossible.');
    if (origin && end <= origin.size) return { origin, offset, length: end - offset };
    const loss = this.losses.get(path) ?? { end, tensors: new Set() };
    this.losses.set(path, loss);
    loss.end = Math.max(loss.end, end);
    if (tensor !== undefined) loss.tensors.add(tensor);
    return origin ? cutOff() : unreadable(`It is in ${this.shown(path)}, which is missing.`);
  }

  /** Those that were asked for and are missing or short. */
  get lostPaths(): string[] {
    return [...this.losses.keys()];
  }

  get hasLosses(): boolean {
    return this.losses.size > 0;
  }

  problems(): Problem[] {
    return [...this.losses].flatMap(([path, { end, tensors }]): Problem[] => {
      const [file, size] = [this.shown(path), this.origins.get(path)?.size];
      const count = plural(tensors.size, 'tensor');
      if (size === undefined) {
        const taken = tensors.size > 0 ? `, which takes away ${count}` : '';
        return [
          {
            kind: 'missing-shard',
            message: `${file} is missing${taken}. Open it too, or copy it again.`,
          },
        ];
      }
      const taken = tensors.size > 0 ? `, which cuts off ${count}` : '';
      const message = `${file} is truncated: it is at least ${plural(end - size, 'byte')} short${taken}. Download or save it again.`;
      if (tensors.size === 0) return [{ kind: 'truncated', message }];
      return [...tensors].map((tensor) => ({ kind: 'truncated', message, tensor }));
    });
  }

  shown(path: string): string {
    return this.folder ? path.slice(this.folder.length + 1) : path;
  }
}
