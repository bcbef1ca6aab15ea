import { expect, test } from 'vitest';
import { decisionKeys } from './comparing';

test('a decision has the same key wherever it stands, and namesakes have their own', () => {
  const keysOf = (...names) => decisionKeys(names.map((name) => ({ name })));
  expect(keysOf('fuse', 'tile', 'fuse')).toEqual(['fuse#1', 'tile#1', 'fuse#2']);
  expect(keysOf('tile', 'fuse').indexOf('fuse#1')).toBe(1);
});
