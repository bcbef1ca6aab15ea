// Compiles the Rust of docs/reference/rust.md against mirror types, runs it, and opens what it writes.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { findProgram } from '../support/chromium';
import { ROOT } from '../support/fixtures';
import { inputFile, reportOf, scanInputs } from '../support/session';

const rustc = findProgram('rustc');
if (!rustc) console.warn('Skipping the code of docs/reference/rust.md: rustc is not on PATH.');

const blocks = [
  ...readFileSync(join(ROOT, 'docs/reference/rust.md'), 'utf8').matchAll(/```rust\n(.*?)```/gs),
];
const blockWith = (text: string) => blocks.find(([, code]) => code.includes(text))![1];

const program = () => `
${blockWith('pub fn snapshot')}
use torsh_fx::*;

fn chain(ops: &[&str]) -> FxGraph {
    let mut nodes = vec![Node::Input("x".into())];
    nodes.extend(ops.iter().map(|op| Node::Call(op.to_string(), vec![])));
    nodes.push(Node::Output);
    let edges = (1..nodes.len()).map(|to| (to - 1, to, Edge { name: format!("node_{to}") })).collect();
    FxGraph { outputs: vec![NodeIndex(nodes.len() - 1)], inputs: vec![NodeIndex(0)], graph: Graph { nodes, edges } }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let weights = HashMap::from([("x".to_string(), Tensor::new(vec![-4.0, -0.25, 1.0, -9.0], vec![2, 2]))]);
    let mut interpreter = GraphInterpreter::default();
    for (step, graph) in [(1, chain(&["neg"])), (2, chain(&["neg", "sqrt", "unknown", "neg"]))] {
        let inputs = weights.clone();
        ${blockWith('interpreter.run')}
    }
    let (graph, step, loss) = (chain(&["neg"]), 3, 0.5);
    ${blockWith('create_checkpoint(')}
    let checkpointer = TensorCheckpointer((1..=2).map(|id| Checkpoint {
        id, tick: 10 * id, label: "\\u{200b}'\\"".into(), tensor_data: vec![vec![id as f64, 1e-7]], metadata: HashMap::new(),
    }).collect());
    ${blockWith('list_checkpoints')}
    let checkpoints = (1..=2).map(|version| CheckpointEntry { version, full_bytes: 1000, ..Default::default() }).collect();
    let manager = TensorCheckpointManagerV2 { checkpoints, ..Default::default() };
    ${blockWith('compute_delta')}
    Ok(())
}`;

describe.skipIf(!rustc)('the code of docs/reference/rust.md (needs rustc)', () => {
  let folder: string;
  const read = async (name: string) =>
    reportOf(await scanInputs([inputFile(name, readFileSync(join(folder, name)))]));

  beforeAll(() => {
    folder = mkdtempSync(join(tmpdir(), 'ckptscope-rust-'));
    const compile = (...flags: string[]) =>
      execFileSync(rustc!, ['--edition=2021', '-Dwarnings', ...flags], { cwd: folder });
    writeFileSync(join(folder, 'main.rs'), program());
    compile('--crate-type=lib', join(import.meta.dirname, 'mirror.rs'));
    const crates = ['torsh_fx', 'torsh_tensor', 'petgraph'];
    compile('main.rs', ...crates.map((name) => `--extern=${name}=libmirror.rlib`));
    execFileSync(join(folder, 'main'), { cwd: folder });
  }, 120_000);
  afterAll(() => rmSync(folder, { recursive: true }));

  test('a run that succeeds has real values and every node completed', async () => {
    const { checkpoints, findings } = await read('step_1.txt');
    expect(findings).toEqual([]);
    expect(checkpoints[0]).toMatchObject({
      step: 1,
      graph: { completed: 3, failed: 0, remaining: 0 },
      tensors: [
        { name: 'inputs/x', shape: [2, 2], head: [-4, -0.25, 1, -9] },
        { name: 'intermediate_results/NodeIndex(1)', head: [4, 0.25, -1, 9] },
      ],
    });
  });

  test('a run that fails shows the failed node, and where its NaN began', async () => {
    const { checkpoints, findings } = await read('step_2.txt');
    expect(checkpoints[0].graph).toMatchObject({ completed: 3, failed: 1, remaining: 2 });
    expect(findings).toContainEqual(expect.objectContaining({ kind: 'failed-node', node: 3 }));
    expect(findings).toContainEqual(
      expect.objectContaining({ kind: 'non-finite-origin', node: 2 }),
    );
  });

  test('CheckpointData has real values', async () => {
    expect((await read('weights.txt')).checkpoints).toMatchObject([
      { step: 3, loss: 0.5, tensors: [{ name: 'tensor_states/x', head: [-4, -0.25, 1, -9] }] },
    ]);
  });

  test('a checkpointer gives a timeline', async () => {
    expect((await read('history.txt')).checkpoints).toMatchObject([
      { step: 10, tensors: [{ head: [1, 1e-7] }] },
      { step: 20, tensors: [{ head: [2, 1e-7] }] },
    ]);
  });

  test('a manager gives its deltas their ratios', async () => {
    expect((await read('lineage.txt')).recordedDeltas).toMatchObject([{ compressionRatio: 0.3 }]);
  });
});
