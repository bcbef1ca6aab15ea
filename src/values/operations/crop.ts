import { shifted } from '../boxes';
import type { Operation } from './operation';

export const crop: Operation<'crop'> = {
  read: ({ inputs, params }, box, reader) => reader.blocks(inputs[0]!, shifted(box, params.start)),
  needs: ({ params }, box) => [shifted(box, params.start)],
  resolve: ({ inputs, params }, box) => [inputs[0]!, shifted(box, params.start)],
  withAxes: ({ start }, pick) => ({ start: pick(start) }),
};
