import { drawNumbers } from './draw-numbers';
import { drawSpots } from './draw-spots';
import { clipToSheet, drawTiles, type Scene } from './draw-tiles';
import { painterOf, type Easel } from './paint';
import { kindsIn, type SpotKind } from './spots';

/** Draws the cells and their marks. Returns the kinds of mark that the legend should explain. */
export function drawPicture(
  context: CanvasRenderingContext2D,
  scene: Scene,
  easel: Easel,
): SpotKind[] {
  const painter = painterOf(scene.colouring, scene.palette);
  const painted = easel.show(scene.picture.layers, painter);
  context.save();
  clipToSheet(context, scene.frame);
  drawTiles(context, scene.frame, painted);
  drawNumbers(context, scene, painter);
  context.restore();
  const marked = drawSpots(context, scene, painted);
  const flags = [...painted.values()].reduce((all, { spots }) => all | spots.flags, 0);
  return [...new Set([...kindsIn(flags), ...marked])];
}
