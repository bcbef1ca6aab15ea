// Keeps the selection, the folding and the camera in step.
import { boxAt, isFrame, type Rect } from '../../../graph/layout/scene';
import { SMALL_GRAPH } from '../../../graph/layout/sides';
import { readParam, useViewState, writeTexts } from '../../state/params';
import { readSelection, select } from '../../state/selection';
import type { Size } from '../../kit/canvas';
import { Camera } from './camera';
import { CAMERA, FOCUS, OPENED, PART, REVEALED } from './params';
import { setOpen, type Picture } from './use-picture';
import { readersIn } from '../../../graph/model-graph';

export interface Situation {
  readonly picture: Picture;
  /** Whether the picture shows what the parameters ask for. */
  readonly isCurrent: boolean;
  readonly checkpoint: string;
  readonly selected: number | undefined;
  readonly size: Size;
  /** Of the canvas on the page. */
  readonly top: number;
}

function boxOf({ scene }: Picture, item: number | undefined): Rect | undefined {
  const slot = scene.slots[item ?? -1] ?? -1;
  return slot < 0 ? undefined : boxAt(scene, slot);
}

function firstBox({ scene }: Picture): Rect {
  let slot = 0;
  while (isFrame(scene, slot)) slot++;
  return boxAt(scene, slot);
}

/** A group, or a node of a body, is no node of the checkpoint, so the other views cannot follow. */
export function selectItem({ flat, tree }: Picture, item: number): void {
  if (flat.derived) {
    const tensor = flat.nodes[item]?.weights?.[0];
    const isOwn =
      tensor !== undefined &&
      readersIn(flat).get(tensor) === item &&
      readSelection()?.checkpoint.tensors.some(({ name }) => name === tensor);
    if (isOwn) select({ tensor });
    return writeTexts({ [PART.name]: isOwn ? null : tree.key(item) });
  }
  if (item < flat.ownNodes) select({ node: item });
  writeTexts({ [PART.name]: item < flat.ownNodes ? null : tree.key(item) });
}

export class Navigator {
  readonly camera = new Camera();
  private last?: Situation;
  /** A group that is to stay where it is on the screen when the next scene arrives. */
  private anchor?: number;
  /** An item to bring into view once the scene shows it. */
  private goal?: number;

  follow(now: Situation): void {
    const { camera, last } = this;
    const { picture, size } = now;
    this.last = now;
    const isScrubbing = last?.picture.scene === picture.scene && last.checkpoint !== now.checkpoint;
    if (isScrubbing && useViewState.getState().steered && readParam(CAMERA) === null) camera.save();
    camera.frame(boxAt(picture.scene, 0), size);

    const linked = readParam(CAMERA);
    if (!linked || (last && last.picture.flat.signature !== picture.flat.signature)) {
      camera.saved = null;
      writeTexts({ [CAMERA.name]: null }, { steer: false });
      if (now.isCurrent || !last)
        camera.open(
          boxOf(picture, now.selected),
          firstBox(picture),
          picture.tree.nodeCount <= SMALL_GRAPH,
        );
    } else if (CAMERA.print(linked) !== camera.saved || !last) {
      // Until the scene is the link's own, its camera may lie outside of it.
      if (now.isCurrent) camera.saved = CAMERA.print(linked);
      camera.lookAt(linked[0]!, linked[1]!, linked[2]);
    } else if (last.picture.scene !== picture.scene) {
      this.holdStill(last.picture, picture, now.selected);
    } else if (last.top !== now.top) {
      // The verdict above has grown or shrunk.
      camera.shift(0, last.top - now.top);
    }

    const goal = now.isCurrent && boxOf(picture, this.goal);
    if (!goal) return;
    this.goal = undefined;
    if (camera.saved !== null) camera.bringIntoView(goal, false);
  }

  private holdStill(before: Picture, after: Picture, selected: number | undefined): void {
    const isNode = selected !== undefined && selected < after.tree.nodeCount;
    const item =
      before.tree === after.tree ? (this.anchor ?? selected) : isNode ? selected : undefined;
    const [from, to] = [boxOf(before, item), boxOf(after, item)];
    const { k } = this.camera.transform;
    this.anchor = undefined;
    if (from && to)
      this.camera.shift(k * (from.x + from.width / 2 - to.x - to.width / 2), k * (from.y - to.y));
    this.camera.save(false);
  }

  /** Unfolds to a node that was selected elsewhere. */
  reveal({ flat, tree, scene }: Picture, node: number): void {
    const closed = tree.around(node).filter((group) => {
      const slot = scene.slots[group]!;
      return scene.items[slot] !== group || !isFrame(scene, slot);
    });
    if (!useViewState.getState().steered) {
      // Until the user takes over, only the way to the latest choice is left open.
      const onTheWay = new Set(tree.around(node).map((group) => tree.key(group)));
      const opened = readParam(OPENED).filter((key) => onTheWay.has(key));
      writeTexts({ [OPENED.name]: OPENED.print(opened) || null }, { steer: false });
    }
    setOpen(tree, closed, true, false);
    const slot = scene.slots[node]!;
    const changes =
      node < flat.ownNodes ? { [REVEALED.name]: String(node), [PART.name]: null } : {};
    writeTexts(slot < 0 ? { ...changes, [FOCUS.name]: null } : changes, { steer: false });
    this.goal = node;
    if (this.last)
      this.follow({ ...this.last, selected: node, isCurrent: closed.length === 0 && slot >= 0 });
  }

  goTo(picture: Picture, item: number): void {
    this.camera.save();
    this.goal = item;
    selectItem(picture, item);
  }

  toggle({ tree, scene }: Picture, group: number): void {
    this.camera.save();
    this.anchor = group;
    setOpen(tree, [group], !isFrame(scene, scene.slots[group]!));
  }
}
