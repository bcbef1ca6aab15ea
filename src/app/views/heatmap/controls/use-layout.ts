import { useMemo } from 'react';
import { isVector, sheetOf, type Sheet } from '../../../../measure/tiles/sheet';
import { countOf, type Tensor } from '../../../../model/tensor';
import { useParam } from '../../../state/params';
import { storedSheetOf } from '../loading/absence';
import { AXES, LINE, SLICE, useOwned, WRAP } from '../settings';
import type { Meanings } from '../../../../model/axes';
import { useMeanings } from '../../structure/use-meanings';

export interface Layout {
  readonly sheet: Sheet;
  readonly isLine: boolean;
  /** Only a stored overview can be drawn, which has one layout. */
  readonly isFixed: boolean;
  readonly meanings: Meanings;
}

/** The layout that the user chose. It stays the same object from one checkpoint to the next. */
export function useLayout(tensors: readonly Tensor[]): Layout {
  const [axes] = useOwned(AXES);
  const [slice] = useOwned(SLICE);
  const [wrap] = useOwned(WRAP);
  const [wantsLine] = useParam(LINE);
  const stored = tensors.map(storedSheetOf).find(Boolean);
  const { shape } = tensors[0]!;
  const isLine = !stored && wantsLine && isVector(sheetOf(shape)) && countOf(shape) > 1;
  const across = isLine ? countOf(shape) : (wrap ?? undefined);
  const sheet =
    stored ??
    sheetOf(shape, {
      axes: axes ? [axes[0]!, axes[1]!] : undefined,
      slice: slice ?? undefined,
      across,
    });
  const meanings = useMeanings(tensors.at(-1)!);
  const isFixed = stored !== undefined;
  // oxlint-disable-next-line react/exhaustive-deps -- the key stands for the sheet
  const kept = useMemo(() => sheet, [sheet.key]);
  return useMemo(
    () => ({ sheet: kept, isLine, isFixed, meanings }),
    [kept, isLine, isFixed, meanings],
  );
}
