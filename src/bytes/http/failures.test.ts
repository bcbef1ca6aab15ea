import { expect, test } from 'vitest';
import { failureOf, PassingFailure } from './failures';

const limited = (headers) =>
  failureOf('https://store.test/a', new Response(null, { status: 429, headers }));

test.each([
  [{ 'Retry-After': '7' }, 7],
  [{ 'Retry-After': 'Tue, 01 Jan 2030 00:01:30 GMT', Date: 'Tue, 01 Jan 2030 00:00:00 GMT' }, 90],
  [{ 'Retry-After': 'Mon, 01 Jan 2001 00:00:00 GMT' }, 0],
  [{ RateLimit: '"resolvers";r=0;t=142' }, 142],
  [{ 'Retry-After': 'soon' }, 0],
])('%j asks for a wait of %d s', (headers, seconds) => {
  expect(limited(headers).retryAfterMs).toBe(seconds * 1000);
});

test('a wait of hours is told, and not sat out', () => {
  const failure = limited({ 'Retry-After': '7200' });
  expect(failure).not.toBeInstanceOf(PassingFailure);
  expect(failure.message).toMatch(/in 2 h/);
});
