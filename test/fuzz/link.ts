// The link's state: every parameter that the page defines, which the bundle collects.
import { deepStrictEqual } from 'node:assert';
import modules from 'parameter-modules';
import { followAddress, viewFragment } from '../../src/app/state/link';
import { readParam, useViewState, type Param } from '../../src/app/state/params';
import { parseShape } from '../../src/app/state/shapes';
import { valueOf } from './link-values';
import { mutateBytes } from './mutate-bytes';
import type { Random } from './random';

const PARAMS = (modules as object[])
  .flatMap((module) => Object.values(module))
  .filter((value): value is Param<unknown> => value?.parse && value?.print);

const page = new EventTarget();
const location = { href: 'http://localhost/', hash: '' };
const history = { pushState: () => undefined, replaceState: () => undefined };
Object.assign(globalThis, {
  location,
  history,
  addEventListener: page.addEventListener.bind(page),
});
followAddress(() => undefined);

/** As when the address is edited. */
function applyFragment(fragment: string) {
  location.hash = `#${fragment}`;
  page.dispatchEvent(new Event('popstate'));
}

export function fragmentOf(random: Random) {
  const entries = Array.from({ length: random.size(8) }, () => [
    random.pick(PARAMS).name,
    valueOf(random),
  ]);
  const fragment = new URLSearchParams([['v', '1'], ...entries]).toString();
  return random.oneIn(4) ? mutateBytes(Buffer.from(fragment), random).toString() : fragment;
}

/** Whatever is taken from a link comes through the next link unchanged. Says whether any was. */
export function checkFragment(fragment: string) {
  applyFragment(fragment);
  const { texts } = useViewState.getState();
  applyFragment(viewFragment());
  deepStrictEqual(useViewState.getState().texts, texts);
  for (const text of texts.values()) parseShape(text, 24);
  const taken = PARAMS.filter((param) => readParam(param) !== param.fallback);
  for (const param of taken) {
    const printed = param.print(readParam(param));
    deepStrictEqual(param.print(param.parse(printed)), printed);
  }
  return taken.length > 0;
}
