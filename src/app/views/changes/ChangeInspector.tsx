import { useMemo, type ReactNode } from 'react';
import { changeOf, explained, type Change } from '../../../compare/change';
import { overflowText } from '../../../compare/overflow';
import type { Explanation } from '../../../compare/relation';
import { differenceOf, transposedOf } from '../../../model/derived';
import type { Measurements } from '../../../model/measurements';
import { shapeText } from '../../../model/shape-text';
import { shownName, type Tensor } from '../../../model/tensor';
import { formatValue } from '../../../model/wording';
import { AGAINST, useComparison } from '../../state/comparison';
import { useParam, writeParam } from '../../state/params';
import { showTab, TAB, useSelection } from '../../state/selection';
import { useSnapshot } from '../../state/session';
import { DIFFERENCE_RANGE } from '../heatmap/settings';
import { TensorPreview } from '../heatmap/TensorPreview';
import { Button } from '../../kit/controls';
import { Hint, Section, Subject } from '../../kit/panels';
import { Distribution } from '../tensor/Distribution';
import { ChangeFacts } from './ChangeFacts';
import { ChangeLists } from './ChangeLists';
import { TensorHistory } from './TensorHistory';
import { useMeasuredInterval } from './use-changes';
import { arrow, intervalName } from './wording';
import { vocabularyIn } from '../../state/architecture';
import { MovedTokens } from '../structure/MovedTokens';
import { Ranking } from '../structure/Ranking';
import { SpectrumPanel } from '../structure/SpectrumPanel';
import { expertOf } from '../../../model/axes';

function relationRemark({ relation, factor }: Explanation): string | undefined {
  return {
    rounding: 'No value moved further than rounding to the coarser type moves it.',
    transposed: 'It was transposed. Turned back, it holds the same values.',
    permuted: 'It holds the same rows in another order.',
    scaled: `All of it was scaled by ${formatValue(factor)}.`,
    changed: undefined,
  }[relation];
}

function remarkOn(change: Change, measurements: Measurements): string | undefined {
  const { kind, before, after, explanation } = change;
  const overflow = before && after && overflowText(before, after, measurements);
  if (overflow) return `Here ${overflow}.`;
  if (kind === 'reshaped')
    return before?.shape.length === after?.shape.length
      ? 'It was resized, so it is compared on the part that both have.'
      : 'Its number of axes changed, so its values cannot be compared.';
  if (kind === 'changed' && explanation) return relationRemark(explanation);
  return {
    added: 'It is new here.',
    removed: 'It is gone here.',
    same: 'No value changed.',
    close: 'It differs by no more than the tolerance.',
    pending: 'It has not been measured yet.',
    unknown: 'Its values cannot be read on both sides.',
    changed: undefined,
  }[kind];
}

export default function ChangeInspector(): ReactNode {
  const comparison = useComparison();
  const { reference, interval, to, before, after, tolerance } = comparison;
  const { run } = useSelection();
  const measurements = useSnapshot((snapshot) => snapshot.measurements);
  const isBesideCompare = useParam(TAB)[0] === 'compare';
  useMeasuredInterval(comparison);
  const measured = interval && changeOf(before, after, measurements, tolerance);
  const change = measured && explained(measured, measurements);
  const isTurned = change?.explanation?.aligned !== undefined;
  const whole = useMemo(
    () => (before && after ? differenceOf(before, isTurned ? transposedOf(after) : after) : null),
    [before, after, isTurned],
  );
  const tensor = after ?? before;
  const difference =
    change?.kind === 'same' || (isTurned && change.delta?.changedElements === 0) ? null : whole;
  const { grid, track } = comparison;
  const differences = useMemo(() => {
    const all = run.checkpoints.map((): Tensor | undefined => undefined);
    for (const { fromIndex, toIndex } of grid.intervals) {
      const [from, own] = [track?.before[fromIndex], track?.after[toIndex]];
      all[toIndex] = (from && own && differenceOf(from, own)) ?? undefined;
    }
    return all;
  }, [run, grid, track]);
  // An expert that did not move is still ranked among the others.
  const ranking = whole && (difference || expertOf(whole.name)) && (
    <Ranking tensor={whole} isChange />
  );
  const isOfTokens = difference !== null && after === vocabularyIn(to);
  const isPinned =
    reference.kind === 'baseline' && reference.run.checkpoints[reference.index] === to;
  const pin = (
    <Button look="link" onClick={() => writeParam(AGAINST, isPinned ? null : to.id)}>
      {isPinned ? 'Unpin' : 'Pin'}
    </Button>
  );
  const open = (
    <Button look="link" onClick={() => showTab(difference ? 'compare' : 'tensor')}>
      {difference ? 'Compare' : 'Open'} ↗
    </Button>
  );
  const remark = change && remarkOn(change, measurements);
  const absence = {
    previous: 'This is the first checkpoint, so nothing comes before it.',
    baseline: 'This is the baseline. Choose another checkpoint to compare with it.',
    run: 'The other run has no checkpoint at this step.',
  }[reference.kind];
  return (
    <>
      <Section
        title={interval ? intervalName(run, reference, interval) : to.label}
        aside={run.checkpoints.length > 2 || isPinned ? pin : undefined}
      >
        {tensor && (
          <Subject
            name={shownName(tensor)}
            detail={`${arrow(before?.dtype, after?.dtype)} · ${arrow(before && shapeText(before), after && shapeText(after))}`}
          />
        )}
        {!interval && <Hint>{absence}</Hint>}
        {interval && !change && <Hint>Choose a cell to see that difference.</Hint>}
        {remark && <Hint>{remark}</Hint>}
        <MovedTokens />
      </Section>
      {isOfTokens && ranking}
      {tensor && !isBesideCompare && (
        <Section title={difference ? 'Difference' : 'Values'} aside={after && open}>
          <TensorPreview tensor={difference ?? tensor} />
        </Section>
      )}
      {change && (
        <Section title="Change">
          <ChangeFacts comparison={comparison} change={change} difference={difference} />
        </Section>
      )}
      {difference && <SpectrumPanel tensor={difference} isChange throughRun={differences} />}
      {!isOfTokens && ranking}
      {difference && (
        <Distribution
          tensor={difference}
          title="Distribution of the change"
          range={DIFFERENCE_RANGE}
          isBrushable={isBesideCompare}
        />
      )}
      {run.checkpoints.length > 2 && <TensorHistory />}
      {interval && <ChangeLists comparison={comparison} />}
    </>
  );
}
