import { describe, expect, test } from 'vitest';
import { hasModules, python } from './python';

function expectClean(...args: string[]) {
  const { status, stdout, stderr } = python('-m', ...args);
  expect(status, stdout + stderr).toBe(0);
}

describe('the Python package', () => {
  test.runIf(hasModules("Python's format and lint checks", 'ruff'))('passes ruff', () => {
    expectClean('ruff', 'format', '--check');
    expectClean('ruff', 'check');
  });

  // With a cold cache, mypy reads all of PyTorch.
  test.runIf(hasModules("Python's type check", 'mypy', 'torch'))(
    'passes mypy --strict',
    () => expectClean('mypy'),
    600_000,
  );

  test.runIf(hasModules('the tests of the Python package', 'pytest', 'torch', 'msgpack'))(
    'passes pytest',
    () => expectClean('pytest', '--quiet', 'python'),
    600_000,
  );
});
