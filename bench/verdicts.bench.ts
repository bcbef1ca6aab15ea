// Verdicts on small real training runs, half with a known bug. RUNS_SEED and RUNS_COUNT choose the
// set, which is trained once and kept. RUNS_FOLDER scores a set that is already there, and
// RUNS_ONLY those of its runs whose names match a pattern.
import { generated, type Benchmark } from './harness';
import { runPython } from './runs/python';
import { score } from './runs/score';

const { RUNS_SEED = '1', RUNS_COUNT = '300', RUNS_FOLDER, RUNS_ONLY = '.' } = process.env;

const benchmark: Benchmark = async function* () {
  const folder =
    RUNS_FOLDER ??
    (await generated(`runs-${RUNS_SEED}-${RUNS_COUNT}`, (path) =>
      runPython('generate.py', path, '--seed', RUNS_SEED, '--count', RUNS_COUNT),
    ));
  yield* score(folder, new RegExp(RUNS_ONLY));
};

export default benchmark;
