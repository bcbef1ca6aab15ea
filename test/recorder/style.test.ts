import { describe, expect, test } from 'vitest';
import { hasModules, python } from './python';

function expectClean(...args: string[]) {
  const { status, stdout, stderr } = python('-m', ...args);
  expect(status, stdout + stderr).toBe(0);
}

describe("the recorder's source", () => {
  test.runIf(hasModules("the recorder's format and lint checks", 'ruff'))('passes ruff', () => {
    expectClean('ruff', 'format', '--check');
    expectClean('ruff', 'check');
  });

  // With a cold cache, mypy reads all of PyTorch.
  test.runIf(hasModules("the recorder's type check", 'mypy', 'torch'))(
    'passes mypy --strict',
    () => expectClean('mypy'),
    600_000,
  );
});
