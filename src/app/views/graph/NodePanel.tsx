import type { ReactNode } from 'react';
import { edgesAt } from '../../../graph/analysis/adjacency';
import { carriedBy, topologyOf } from '../../../graph/analysis/topology';
import { nanReach } from '../../../graph/analysis/trace';
import { tensorNamed } from '../../../model/checkpoint';
import { nodeLabel } from '../../../model/graph';
import { shownName, type Tensor } from '../../../model/tensor';
import { formatShape, plural } from '../../../model/wording';
import { useParam } from '../../state/params';
import { select, TENSOR } from '../../state/selection';
import { DetailTree } from '../details/DetailTree';
import { Button, Select } from '../../kit/controls';
import { Facts, Hint, Section, Subject } from '../../kit/panels';
import type { Look } from './brush';
import styles from './GraphInspector.module.css';
import { StateMark } from './Legend';
import { Rows, soundnessOf, type Row } from './links';
import { markOf, setFocus, useFocus, type Focus } from './params';
import { ResultPanel } from './ResultPanel';

interface Props {
  readonly look: Look;
  readonly index: number;
}

function FocusButtons({ look, index }: Props): ReactNode {
  const focus = useFocus(look.flat);
  const { checkpoint, health } = look.status;
  const choices: [Focus['kind'], string][] = [
    ['before', 'What feeds it'],
    ['after', 'What it feeds'],
  ];
  if (look.status.holdsNan(index)) {
    const reached = nanReach(checkpoint, health, index).length - 1;
    if (reached > 0) choices.push(['nan', `Trace the NaN through ${plural(reached, 'node')}`]);
  }
  return (
    <Section title="Show only">
      <div className={styles.buttons}>
        {choices.map(([kind, text]) => {
          const isOn = focus?.kind === kind && focus.node === index;
          return (
            <Button
              key={kind}
              aria-pressed={isOn}
              onClick={() => setFocus(isOn ? null : { kind, node: index, of: markOf(look.flat) })}
            >
              {text}
            </Button>
          );
        })}
      </div>
    </Section>
  );
}

/** For a node without a result: what it read if it came to run, else the last result so far. */
function standIn(
  { flat, status }: Look,
  index: number,
): { title: string; node: number; name: string } | undefined {
  if (index >= flat.ownNodes) return undefined;
  const { incoming, from } = flat.adjacency;
  if (status.stateOf(index) !== 'remaining') {
    const edge = edgesAt(incoming, index).find((it) => carriedBy(flat, it).length > 0);
    return edge === undefined
      ? undefined
      : { title: 'Its input', node: from[edge]!, name: carriedBy(flat, edge)[0]! };
  }
  const node = topologyOf(status.checkpoint.graph!).order.findLast(
    (it) => flat.nodes[it]!.kind === 'operator' && flat.nodes[it]!.results.length > 0,
  );
  return node === undefined
    ? undefined
    : { title: 'Latest result', node, name: flat.nodes[node]!.results[0]! };
}

function Result({ look, index }: Props): ReactNode {
  const [selected] = useParam(TENSOR);
  const { checkpoint } = look.status;
  const results = look.flat.nodes[index]!.results.flatMap(
    (name): Tensor | [] => tensorNamed(checkpoint, name) ?? [],
  );
  const named = (wanted?: string | null): Tensor | undefined =>
    results.find(({ name }) => name === wanted);
  const result = named(selected) ?? named(look.status.mainResult(index)) ?? results[0];
  if (result) {
    return (
      <ResultPanel title="Result" tensor={result}>
        {results.length > 1 && (
          <Select
            label="Which result"
            value={result.name}
            options={results.map((it) => [it.name, shownName(it)])}
            onChange={(tensor) => select({ node: index, tensor })}
          />
        )}
      </ResultPanel>
    );
  }
  const other = standIn(look, index);
  const tensor = other && tensorNamed(checkpoint, other.name);
  if (!other || !tensor) return null;
  return (
    <ResultPanel title={other.title} tensor={tensor}>
      <Hint>
        This node has no stored result. Shown is that of {nodeLabel(look.flat, other.node)}.
      </Hint>
    </ResultPanel>
  );
}

function Weight({ look: { status }, index }: Props): ReactNode {
  const [selected] = useParam(TENSOR);
  const own = status.weightsOf(index);
  const weight = own.find(({ name }) => name === selected) ?? own[0];
  if (weight) return <ResultPanel title="Weight" tensor={weight} />;
  return (
    status.missing[index] === 1 && (
      <Section title="Missing">
        <Hint>A model of this family has weights here, and the open files have none.</Hint>
      </Section>
    )
  );
}

export function NodePanel({ look, index }: Props): ReactNode {
  const { flat, status } = look;
  const { checkpoint, measurements } = status;
  const {
    kind,
    op,
    name,
    error,
    shape,
    dtype,
    attributes,
    results,
    weights = [],
  } = flat.nodes[index]!;
  const state = status.stateOf(index);
  const isFlow = (edge: number): boolean => !flat.edges[edge]!.isOrder;
  const inputs = Array.from(edgesAt(flat.adjacency.incoming, index)).filter(isFlow);
  const readers = Array.from(
    edgesAt(flat.adjacency.outgoing, index).filter(isFlow),
    (edge) => flat.edges[edge]!.to,
  );

  function inputRow(edge: number): Row {
    const { from, shape: carried = flat.nodes[from]!.shape } = flat.edges[edge]!;
    if (!checkpoint.execution) return { node: from, note: carried && formatShape(carried) };
    const isDue = status.stateOf(from) === 'completed' || flat.nodes[from]!.results.length > 0;
    return {
      node: from,
      note: isDue
        ? soundnessOf(checkpoint, measurements, carriedBy(flat, edge)[0])
        : status.stateOf(from),
    };
  }
  function weightRow(tensor: string): Row {
    const soundness = soundnessOf(checkpoint, measurements, tensor);
    const size = tensorNamed(checkpoint, tensor)?.shape;
    return {
      tensor,
      note: size && (soundness === 'finite' || soundness === '') ? formatShape(size) : soundness,
    };
  }

  const stateWord = state && (
    <>
      <StateMark state={state} /> {state}
    </>
  );
  return (
    <>
      <Section
        title={
          flat.derived ? 'Node' : index < flat.ownNodes ? `Node ${index}` : 'Node of a subgraph'
        }
        aside={stateWord}
      >
        <Subject name={op} detail={name} />
        {error && <pre className={styles.error}>{error}</pre>}
        <Facts
          rows={[
            kind !== 'operator' && kind !== op.toLowerCase() && ['kind', kind],
            shape &&
              results.length === 0 && [
                'result',
                [dtype, formatShape(shape)].filter(Boolean).join(' · '),
              ],
          ]}
        />
      </Section>
      {flat.derived ? <Weight look={look} index={index} /> : <Result look={look} index={index} />}
      {inputs.length > 0 && (
        <Section title="Inputs">
          <Rows key={index} look={look} items={inputs} rowOf={inputRow} />
        </Section>
      )}
      {weights.length > 0 && (
        <Section title="Weights">
          <Rows key={index} look={look} items={weights} rowOf={weightRow} />
        </Section>
      )}
      {readers.length > 0 && (
        <Section title="Read by">
          <Rows
            key={index}
            look={look}
            items={readers}
            rowOf={(node) => ({ node, note: status.stateOf(node) })}
          />
        </Section>
      )}
      {attributes && attributes.size > 0 && (
        <Section title="Attributes">
          <DetailTree key={index} entries={[...attributes]} />
        </Section>
      )}
      {index < flat.ownNodes && inputs.length + readers.length > 0 && (
        <FocusButtons look={look} index={index} />
      )}
    </>
  );
}
