import { max } from 'd3';
import { useMemo, useState, type ReactNode } from 'react';
import { MOST_SLICES, expertOf } from '../../../model/axes';
import { statisticsOf } from '../../../model/measurements';
import { hasValues, type Tensor } from '../../../model/tensor';
import { formatCount, formatValue } from '../../../model/wording';
import { Button, Segmented, Select } from '../../kit/controls';
import { Hint, Section } from '../../kit/panels';
import { useComparison } from '../../state/comparison';
import { useParam } from '../../state/params';
import { select, showTab, useSelection } from '../../state/selection';
import { useSnapshot } from '../../state/session';
import { useChanges } from '../changes/use-changes';
import { ANCHOR, AXES, CURSOR, SLICE, writeOwned, ZOOM } from '../heatmap/settings';
import { ReadingStatus } from './ReadingStatus';
import { cutsOf, ranked, slicesOf, zerosAmong, type Cut, type Slices } from './slices';
import styles from './structure.module.css';
import { useMeanings } from './use-meanings';
import { useReadings } from './use-readings';
import { CUT, ORDER } from './params';

const FIRST_ROWS = 8;
/** At this many pixels to a row, the heatmap writes each token beside it. */
const LABELLED_ZOOM = 14;

/** Experts that are tensors of their own are ranked by what the scan has measured of them. */
const SIBLINGS: Cut = { id: 'expert', title: 'Experts', axis: -1 };

interface RankingProps {
  readonly tensor: Tensor;
  readonly isChange?: boolean;
}

function useSiblings({ tensor: { name }, isChange }: RankingProps): Slices & { tensors: Tensor[] } {
  const { checkpoint } = useSelection();
  const measurements = useSnapshot((snapshot) => snapshot.measurements);
  const comparison = useComparison();
  const kind = expertOf(name)?.kind;
  const changes = useChanges(
    isChange && kind ? comparison : { ...comparison, interval: undefined },
  );
  const alike = useMemo(
    () => (kind ? checkpoint.tensors.filter((it) => expertOf(it.name)?.kind === kind) : []),
    [checkpoint, kind],
  );
  return useMemo(() => {
    const distances = new Map(changes.map(({ after, delta }) => [after, delta?.distance]));
    function normOf(tensor: Tensor): number | undefined {
      const statistics = statisticsOf(measurements, tensor);
      if (statistics?.nan) return NaN;
      return isChange ? distances.get(tensor) : (statistics?.l2 ?? undefined);
    }
    const tensors = alike.filter((it) => normOf(it) !== undefined);
    return {
      tensors,
      norms: Float64Array.from(tensors, (it) => normOf(it)!),
      nameOf: (at) => `expert ${expertOf(tensors[at]!.name)!.number}`,
    };
  }, [alike, changes, measurements, isChange]);
}

/** Selects the slice in the heatmap. */
function showSlice({ shape }: Tensor, { axis, meaning }: Cut, slice: number): void {
  const { start, size } = meaning?.bands?.[slice] ?? { start: slice, size: 1 };
  const first = shape.map(() => 0).with(axis, start);
  const last = shape.map((length) => length - 1).with(axis, start + size - 1);
  const isLine = shape.length === 2 && size === 1;
  for (const param of [AXES, SLICE]) writeOwned(param, null);
  writeOwned(CURSOR, first);
  writeOwned(ANCHOR, isLine || first.join() === last.join() ? null : last);
  writeOwned(ZOOM, isLine ? [...first, LABELLED_ZOOM] : null);
}

function List({
  slices,
  onChoose,
}: {
  slices: Slices;
  onChoose: (slice: number) => void;
}): ReactNode {
  const { norms, nameOf, noteOf } = slices;
  const [order] = useParam(ORDER);
  const [count, setCount] = useState(FIRST_ROWS);
  const rows = useMemo(() => ranked(norms, count, order), [norms, count, order]);
  const longest = useMemo(() => max(norms.filter(Number.isFinite)) || 1, [norms]);
  return (
    <ol className={styles.ranking}>
      {rows.map((slice) => (
        <li key={slice}>
          <button type="button" onClick={() => onChoose(slice)}>
            <span title={nameOf(slice)}>
              <bdi>{nameOf(slice)}</bdi> <small>{noteOf?.(slice)}</small>
            </span>
            <i style={{ width: `${100 * Math.min(1, norms[slice]! / longest || 0)}%` }} />
            <code data-nan={Number.isNaN(norms[slice])}>{formatValue(norms[slice], 3)}</code>
          </button>
        </li>
      ))}
      {norms.length > count && (
        <li>
          <Button look="link" onClick={() => setCount(3 * count)}>
            {formatCount(norms.length - count)} more
          </Button>
        </li>
      )}
    </ol>
  );
}

/** The tokens, heads, experts or channels of a tensor by their norm, or of a difference by their change. */
export function Ranking(props: RankingProps): ReactNode {
  const { tensor, isChange } = props;
  const meanings = useMeanings(tensor);
  const siblings = useSiblings(props);
  const [wanted, setCut] = useParam(CUT);
  const [order, setOrder] = useParam(ORDER);
  const cuts = useMemo(
    () => cutsOf(tensor.shape, meanings).filter(({ axis }) => tensor.shape[axis]! <= MOST_SLICES),
    [tensor.shape, meanings],
  );
  const offered = [
    ...(siblings.norms.length > 1 ? [SIBLINGS] : []),
    ...(hasValues(tensor) ? cuts : []),
  ];
  const cut = offered.find(({ id }) => id === wanted) ?? offered[0];
  const readings = useReadings('squares', cut && cut !== SIBLINGS ? [tensor] : []);
  const squares = cut && readings.resultOf(tensor)?.[cut.axis];
  const own = useMemo(() => squares && slicesOf(cut!, squares), [cut, squares]);
  const slices = cut === SIBLINGS ? siblings : own;
  if (!cut) return null;

  function choose(slice: number): void {
    if (cut === SIBLINGS) return select({ tensor: siblings.tensors[slice]!.name });
    showSlice(tensor, cut!, slice);
    showTab(isChange ? 'compare' : 'tensor');
  }
  const zeros = slices ? zerosAmong(slices.norms) : 0;
  return (
    <Section
      title={isChange ? 'What moved' : 'By norm'}
      aside={isChange ? 'L2 of the change' : undefined}
    >
      <div className={styles.choices}>
        <Select
          label="Rank"
          value={cut.id}
          options={offered.map(({ id, title }) => [id, title])}
          onChange={setCut}
        />
        <Segmented
          label="Order of the ranking"
          value={order}
          options={[
            ['largest', 'Most'],
            ['smallest', 'Least'],
          ]}
          onChange={setOrder}
        />
      </div>
      <ReadingStatus of={readings} action="Rank them" />
      {slices && <List key={cut.id} slices={slices} onChoose={choose} />}
      {slices && zeros > 0 && (
        <Hint>
          {formatCount(zeros)} of {formatCount(slices.norms.length)}{' '}
          {isChange ? 'did not move' : zeros === 1 ? 'is zero' : 'are zero'}.
        </Hint>
      )}
      {cut.meaning?.kind === 'token' && !cut.meaning.tokens && (
        <Hint>With the model’s tokenizer.json beside it, they show as text.</Hint>
      )}
    </Section>
  );
}
