// `npm run fine-tunes [FOLDER]` checks the verdicts on fine-tunes of real pretrained models, which
// it downloads and trains unless the folder already holds them.
import { generated, printAll } from './harness';
import { runPython } from './runs/python';
import { score } from './runs/score';

const folder =
  process.argv[2] ?? (await generated('fine-tunes', (path) => runPython('fine_tune.py', path)));
process.exitCode = (await printAll(score(folder))) ? 0 : 1;
