import { useEffect, useRef, useState } from 'react';
import { boxesOf } from '../../../../measure/tiles/boxes';
import { costOf } from '../../../../measure/tiles/cost';
import type { FindRequest, Sought } from '../../../../measure/tiles/find';
import { cellOf, indexAt, pairOf, type Pair, type Sheet } from '../../../../measure/tiles/sheet';
import { UNASKED_FETCH_BYTES } from '../../../../engine/snapshot';
import { isCancelled, toScopeError } from '../../../../model/errors';
import { hasValues, type Tensor } from '../../../../model/tensor';
import { notify } from '../../../state/notices';
import { backend } from '../../../state/session';
import { binOf, cellAt, type Frame } from '../camera/frame';
import type { Cursor, Index } from './use-cursor';

const NONE_FOUND = {
  nan: 'It holds no NaN.',
  inf: 'It holds no Inf.',
  largest: 'It holds no finite value.',
};

/** A click on values smaller than this picks the most notable one within as many pixels. */
const REACH_PIXELS = 4;

export interface Finder {
  readonly isSearching: boolean;
  /** What a search may fetch, where that is more than is fetched unasked. */
  readonly askBytes?: number;
  readonly find: (what: Exclude<Sought, 'worst'>) => void;
  readonly pick: (pixel: Pair) => void;
  readonly stop: () => void;
}

export function useFinder(
  tensor: Tensor,
  sheet: Sheet,
  frame: Frame | null,
  cursor: Cursor,
): Finder {
  const search = useRef<AbortController>(undefined);
  const [searches, setSearches] = useState(0);
  const stop = (): void => search.current?.abort();
  useEffect(() => stop, [tensor.id, sheet]);

  function run(request: Omit<FindRequest, 'tensor'>, onFound: (index?: Index) => void): void {
    stop();
    const { signal } = (search.current = new AbortController());
    setSearches((count) => count + 1);
    backend.pool
      .run('heatmap.find', { tensor, ...request }, { signal })
      .then((found) => onFound(found?.index))
      .catch((error: unknown) => isCancelled(error) || notify('error', toScopeError(error).message))
      .finally(() => setSearches((count) => count - 1));
  }

  function pick(pixel: Pair): void {
    const cell = cellAt(frame!, pixel);
    const index = indexAt(sheet, cell);
    cursor.set(index);
    if (!index || !hasValues(tensor) || binOf(frame!).every((cells) => cells === 1)) return;
    const reach = pairOf((d) => Math.floor(REACH_PIXELS / frame!.scale[d]));
    const middle = cellOf(sheet, index);
    const area = {
      start: pairOf((d) => Math.max(0, middle[d] - reach[d])),
      end: pairOf((d) => Math.min(sheet.size[d], middle[d] + reach[d] + 1)),
    };
    const boxes = boxesOf(sheet, area, { exact: true });

    if (costOf(tensor, boxes).remoteBytes <= UNASKED_FETCH_BYTES)
      run({ what: 'worst', boxes }, (found) => found && cursor.set(found));
  }

  const { remoteBytes } = costOf(tensor);
  return {
    isSearching: searches > 0,
    askBytes: remoteBytes > UNASKED_FETCH_BYTES ? remoteBytes : undefined,
    find: (what) =>
      run({ what, after: what === 'largest' ? undefined : (cursor.index ?? undefined) }, (found) =>
        found ? cursor.jumpTo(found) : notify('plain', NONE_FOUND[what]),
      ),
    pick,
    stop,
  };
}
