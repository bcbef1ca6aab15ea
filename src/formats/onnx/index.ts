import { Cursor } from '../../bytes/cursor';
import { joinedOrigin } from '../../bytes/joined';
import { readMessage } from '../../encodings/protobuf';
import type { Detail } from '../../model/detail';
import { ScopeError } from '../../model/errors';
import { checkLimit } from '../../model/limits';
import { plural } from '../../model/wording';
import type { Opener } from '../format';
import { nameOf } from '../paths';
import { progressFrom } from '../progress';
import { countNodes, GraphBuilder } from './graph';
import { mapOf, MODEL, type ModelProto } from './schema';
import { describeInitializers } from './tensors';

function detailsOf({
  graph,
  operatorSets = [],
  metadata,
  functions: _functions,
  training: _training,
  ...plain
}: ModelProto): Map<string, Detail> {
  const opsets = operatorSets.map(({ domain, version }): [string, Detail] => [
    domain?.[0] || 'ai.onnx',
    version?.[0] ?? null,
  ]);
  return new Map<string, Detail>([
    ...Object.entries(plain).flatMap(([key, [value]]): [string, Detail][] =>
      value ? [[key, value]] : [],
    ),
    ['graph', graph?.[0]?.name?.[0] ?? ''],
    ['opset_import', new Map(opsets)],
    ...mapOf(metadata),
  ]);
}

export const open: Opener = async (source, context) => {
  const { message: model, missingBytes } = await readMessage(new Cursor(source, context), MODEL);
  const { functions = [], training = [] } = model;
  const graphs = [model.graph?.[0] ?? {}, ...functions];
  checkLimit(
    'nodes',
    graphs.reduce((sum, one) => sum + countNodes(one), 0),
  );
  const builder = new GraphBuilder(functions);
  const { graph, flow } = builder.build(model.graph?.[0] ?? {});
  builder.storeFunctions();
  const { initializers } = builder;
  const shortfall = `it is at least ${plural(missingBytes, 'byte')} short`;
  if (missingBytes > 0 && initializers.length === 0)
    throw new ScopeError(
      'truncated',
      `It is a truncated ONNX model: ${shortfall}. Download or export it again.`,
    );
  if (!model.graph) return null;

  const { tensors, problems } = await describeInitializers(
    initializers,
    source,
    context,
    missingBytes,
  );
  const details = detailsOf(model);
  const draft = {
    tensors,
    details,
    problems,
    unread: training
      .filter((part) => typeof part === 'object')
      .map((span, at) => ({
        name: `training_info/${at}`,
        what: 'a graph for training',
        origin: joinedOrigin([span]),
      })),
    ...(await progressFrom(details, [], context.signal)),
  };
  if (missingBytes === 0) return { format: 'ONNX', checkpoints: [{ ...draft, graph, flow }] };
  // A graph's inputs and outputs are stored after its weights.
  const message = `${nameOf(context.path)} is truncated: ${shortfall}, so its graph is not shown and tensors after the cut are not listed.`;
  return {
    format: 'ONNX',
    checkpoints: [{ ...draft, problems: [...problems, { kind: 'truncated', message }] }],
  };
};
