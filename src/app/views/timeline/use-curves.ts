import { group, sort } from 'd3';
import { useMemo } from 'react';
import { seriesOf } from '../../../compare/series';
import type { Run } from '../../../model/checkpoint';
import type { Series } from '../../../model/series';
import { useParam } from '../../state/params';
import { MARKED_SERIES } from '../../state/selection';
import { useSnapshot } from '../../state/session';
import type { Axis } from './axis';
import { CURVES, shownSeries } from './curves';

export interface Curves {
  /** One of each name that any run has, and the names of those that show. */
  readonly all: readonly Series[];
  readonly shown: readonly string[];
  /** For each run, the loss and the evaluation loss that its lane holds. */
  readonly losses: ReadonlyMap<Run, readonly Series[]>;
  /** The others, by name. */
  readonly strips: readonly {
    readonly all: readonly Series[];
    /** The run of the last, where the selected run has none. */
    readonly otherRun?: string;
  }[];
}

/** Runs share a row for their one learning rate or gradient norm, whatever each calls it. */
function rowOf({ unit, kind, name }: Series, own: readonly Series[]): string {
  const isTheOne =
    (kind === 'learning-rate' || kind === 'gradient-norm') &&
    own.filter((series) => series.kind === kind).length === 1;
  return JSON.stringify([unit, isTheOne, isTheOne ? kind : name]);
}

export function useCurves(selected: Run, axis: Axis): Curves {
  const { runs } = useSnapshot((snapshot) => snapshot.catalog);
  const measurements = useSnapshot((snapshot) => snapshot.measurements);
  const [chosen] = useParam(CURVES);
  const [marked] = useParam(MARKED_SERIES);
  return useMemo(() => {
    const losses = new Map<Run, Series[]>();
    const shown = runs.flatMap((run) => {
      const own = shownSeries(run, measurements, chosen, run === selected ? marked : null);
      const inLane = ['loss', 'eval-loss'].flatMap(
        (kind) => own.find((series) => series.kind === kind && axis.holds(series)) ?? [],
      );
      losses.set(run, inLane);
      return own.map((series) => ({
        run,
        series,
        isInLane: inLane.includes(series),
        row: rowOf(series, own),
      }));
    });
    const named = group(
      shown.filter(({ isInLane }) => !isInLane),
      ({ row }) => row,
    );
    const every = runs.flatMap((run) => seriesOf(run, measurements));
    return {
      all: [...new Map(every.map((series) => [series.name, series])).values()],
      shown: [...new Set(shown.map(({ series }) => series.name))],
      losses,
      strips: [...named.values()].map((peers) => ({
        all: sort(peers, ({ run }) => run === selected).map(({ series }) => series),
        otherRun: peers.some(({ run }) => run === selected) ? undefined : peers.at(-1)!.run.name,
      })),
    };
  }, [runs, measurements, chosen, marked, selected, axis]);
}
