// The page's scan of a torch file of 2 GiB with all its CRCs verified, against a bare read of it, by
// the method of `scan.bench.ts`. PyTorch writes the file, since the CRCs must be right.
import { hasModules, python } from '../test/python/python';
import { againstBareRead } from './baseline';
import { generated, type Benchmark } from './harness';
import { GiB, MiB, transformer } from './weights';

const BYTES = Number(process.env.BENCH_GIB ?? 2) * GiB;

const SAVE = `
import json, sys, torch
weights = {one["name"]: torch.randn(one["shape"]) / 50 for one in json.loads(sys.argv[2])}
torch.save(weights, sys.argv[1])`;

const benchmark: Benchmark = async function* (url) {
  if (!hasModules('The benchmark of checksums', 'torch')) return;
  const file = await generated(`model-${BYTES / MiB}MiB.pt`, (path) =>
    python('-c', SAVE, path, JSON.stringify(transformer(BYTES))),
  );
  const name = `scan of a torch file of ${BYTES / GiB} GiB, with its CRCs`;
  yield { name, ...(await againstBareRead(url, file, [file])), atMost: 1.5 };
};

export default benchmark;
