import { useRef, type KeyboardEvent } from 'react';
import type { Direction } from '../../../graph/analysis/adjacency';
import { isFrame } from '../../../graph/layout/scene';
import type { Look } from './brush';
import type { Navigator } from './navigator';
import { boxFrom, leftToRight, neighboursOf, visibleItem } from './walking';

const PAN_PIXELS = 80;
const PANS: Record<string, [number, number]> = {
  ArrowLeft: [PAN_PIXELS, 0],
  ArrowRight: [-PAN_PIXELS, 0],
  ArrowUp: [0, PAN_PIXELS],
  ArrowDown: [0, -PAN_PIXELS],
};

/** The keys of the focused canvas. Left and right are the timeline's, except after a step. */
export function useGraphKeys(look: Look, navigator: Navigator): (event: KeyboardEvent) => void {
  /** Where else the last step could have led. */
  const choices = useRef<readonly number[]>([]);

  return (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const { scene, tree, selected } = look;
    const here = selected === undefined ? undefined : visibleItem(look, selected);
    const slot = scene.slots[here ?? -1] ?? 0;
    const go = (item: number | undefined): void => {
      if (item !== undefined) navigator.goTo(look, item);
    };

    function step(direction: Direction): void {
      if (here === undefined || isFrame(scene, slot))
        return go(boxFrom(look, Math.max(slot, 1), 1));
      const neighbours = neighboursOf(look, here, direction);
      if (neighbours.length > 0) choices.current = leftToRight(look, neighbours);
      go(neighbours[0]);
    }
    const choice = choices.current.indexOf(here ?? -1);
    const sidestep = (by: number): (() => void) | undefined =>
      choice < 0 ? undefined : () => go(choices.current.at((choice + by) % choices.current.length));

    const pan = event.shiftKey ? PANS[event.key] : undefined;
    const actions: Record<string, (() => void) | undefined> = {
      ArrowUp: () => step('upstream'),
      ArrowDown: () => step('downstream'),
      ArrowLeft: sidestep(-1),
      ArrowRight: sidestep(1),
      PageUp: () => go(boxFrom(look, slot - 1, -1)),
      PageDown: () => go(boxFrom(look, slot + 1, 1)),
      Home: () => go(boxFrom(look, 1, 1)),
      End: () => go(boxFrom(look, scene.items.length - 1, -1)),
      Enter() {
        if (here !== undefined && tree.group(here)) navigator.toggle(look, here);
      },
      Backspace() {
        const [group] = here === undefined ? [] : tree.around(here);
        if (group === undefined) return;
        go(group);
        navigator.toggle(look, group);
      },
    };
    const action = actions[event.key];
    if (!pan && !action) return;
    event.preventDefault();
    if (!pan) return action?.();
    navigator.camera.shift(...pan);
    navigator.camera.save();
  };
}
