import type { Run } from '../../model/checkpoint';
import type { Study } from '../../model/study';
import { plural } from '../../model/wording';
import { historyOf, type RunHistory } from '../../compare/history';
import { tellEarlySpike } from './course';
import { tellDamage } from './damage';
import { isOrigin, tellExecution } from './execution';
import { tellFrozen } from './frozen';
import { tellHealth } from './health';
import { findLeaps, preludeOf, tellJumps } from './jump';
import { tellLoss } from './loss';
import { findNonFinite, tellMetrics } from './non-finite';
import { tellOutbreak } from './outbreak';
import { tellPair } from './pair';
import { gravestFirst, groupOf, type Judgement, type Telling } from './telling';
import { tellZeroTail } from './zeros';

/** Beside the gravest cause, this many others get a line. The findings hold the rest. */
const ASIDES = 2;

/** The gravest in full, then the first lines of the next. Of equals, the earlier leads. */
function combine(judgements: readonly (Judgement | undefined)[]): Judgement | undefined {
  const [main, ...others] = judgements.filter((it) => it !== undefined).sort(gravestFirst);
  if (!main) return undefined;
  const asides = others.slice(0, ASIDES).flatMap(({ lines }) => lines.slice(0, 1));
  return { ...main, lines: [...main.lines, ...asides], target: main.target ?? others[0]?.target };
}

function tellStory(study: Study, story: RunHistory): Telling {
  const { run } = story;
  const { spoiled, metrics, excused, excusedWord } = findNonFinite(story);
  const leaps = findLeaps(story);
  const prelude = spoiled[0] && preludeOf(leaps, spoiled[0].index);
  const execution = tellExecution(story);
  const outbreak = tellOutbreak(story, spoiled, prelude, leaps);
  // A graph knows the node at which a NaN began, which says more than the tensors that hold it.
  const isTraced = execution.groups?.some(
    ({ findings, severity }) => severity !== 'note' && findings.some(isOrigin),
  );
  const loss = tellLoss(run, spoiled.length > 0);
  const early = study.complete ? tellEarlySpike(story) : {};
  const jumps = tellJumps(story, leaps, prelude);
  const onset = Math.min(...[outbreak, loss, early, jumps].map((it) => it.onset ?? Infinity));
  const tellings: Telling[] = [
    execution,
    isTraced ? { ...outbreak, verdict: undefined } : outbreak,
    ...tellDamage(story, onset),
    loss,
    study.complete ? tellZeroTail(story) : {},
    early,
    jumps,
    tellFrozen(story, study.catalog.runs.length > 1),
    tellMetrics(story, metrics, spoiled.length > 0),
    {
      groups: groupOf(
        `${plural(excused.length, 'tensor holds', 'tensors hold')} harmless ${excusedWord}`,
        excused,
      ),
    },
  ];
  const judgements = tellings.flatMap(({ verdict }) => verdict ?? []);
  const pair = spoiled.length === 0 ? tellPair(story) : undefined;
  const verdict = judgements.some(({ severity }) => severity === 'error')
    ? combine([...judgements.filter(({ severity }) => severity !== 'healthy'), pair])
    : combine([
        ...judgements,
        pair,
        tellHealth(study, story, judgements.length > 0, metrics.length > 0),
      ]);
  return {
    groups: tellings.flatMap(({ groups = [] }) => groups),
    verdict,
    onset,
    marks: tellings.flatMap(({ marks = [] }) => marks),
  };
}

const told = new WeakMap<RunHistory, { state: string; telling: Telling }>();

/** Told again only when more is known of the run. */
export function tellRun(study: Study, run: Run): Telling {
  const story = historyOf(study, run);
  const state = [
    story.revision,
    study.measurements.failures.size,
    study.catalog.errors.length,
    study.complete,
  ].join();
  if (told.get(story)?.state !== state)
    told.set(story, { state, telling: tellStory(study, story) });
  return told.get(story)!.telling;
}
