import { expect, test } from 'vitest';
import { parseShape } from './shapes';

test.each([
  ['64×?', [64, 12]],
  ['?x64', [12, 64]],
  ['(8, -1, 4)', [8, 24, 4]],
  ['768', [768]],
])('reads %s', (text, shape) => expect(parseShape(text, 768)).toEqual({ shape }));

test.each([
  ['5×?', '768 values do not divide by 5.'],
  ['8×8', 'That shape holds 64 values, and the tensor 768.'],
  ['?×?', 'Only one size can be left open.'],
  ['0×?', 'Write sizes such as 64×?.'],
  ['wide', 'Write sizes such as 64×?.'],
])('refuses %s', (text, fault) => expect(parseShape(text, 768)).toEqual({ fault }));
