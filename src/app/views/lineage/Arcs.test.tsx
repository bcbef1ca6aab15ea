// @vitest-environment jsdom
import { render } from '@testing-library/react';
import { pairs } from 'd3';
import { expect, test } from 'vitest';
import { Arcs } from './Arcs';

test('in narrow columns, no two labels of arcs meet', () => {
  const shown = [0, 1, 2, 3, 4, 5].map((place) => ({
    id: String(place),
    place,
    arrivals: place > 0 ? [{ fromVersion: place - 1, deltaBytes: 123_000 }] : [],
  }));
  const versions = new Map(shown.map((version) => [version.id, version]));
  const { container } = render(
    <Arcs shown={shown} versions={versions} chain={{ versions: [] }} columnWidth={30} />,
  );
  const places = [...container.querySelectorAll('text')].map((it) => Number(it.getAttribute('x')));
  expect(pairs(places, (left, right) => right - left)).toEqual([60, 60]);
});
