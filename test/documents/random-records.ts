// Random records of every type, each with a part of the model that it must give.
import fc from 'fast-check';
import { bytesOf } from './reading';
import * as rust from './rust-value';
import { f32, f64, index, option, struct, structVariant, tuple, variant } from './rust-value';

const text = fc.oneof(
  fc.string({ unit: 'binary', maxLength: 8 }),
  fc.constantFrom(
    '__proto__',
    'None',
    '"}], ',
    'Checkpoint { id: 1',
    '\\u{41}\\',
    '\u{feff}x',
    '1',
  ),
);
const texts = fc.array(text, { maxLength: 3 });
const u64 = fc.oneof(fc.nat(), fc.bigInt({ min: 2n ** 53n, max: 2n ** 64n - 1n }));
const mapOf = <T>(item: fc.Arbitrary<T>) =>
  fc
    .uniqueArray(fc.tuple(text, item), { selector: ([key]) => key, maxLength: 3 })
    .map((pairs) => new Map(pairs));
const finite = { noNaN: true, noDefaultInfinity: true };
/** Lengths on both sides of where lists begin to be packed. */
const lengths = { maxLength: 70, size: 'max' } as const;
const double = fc.double(finite);
const single = fc.float(finite).map(f32);
const bytes = fc.uint8Array(lengths);
const sorted = <T>(map: Map<string, T>) => [...map].sort(([a], [b]) => (a < b ? -1 : 1));

const fxNode = fc.oneof(
  text.map((name) => variant('Input', name)),
  fc.tuple(text, texts).map((call) => variant('Call', ...call)),
  fc.constant(variant('Output')),
  fc
    .record({ condition: text, then_branch: texts, else_branch: texts })
    .map((x) => structVariant('Conditional', x)),
  fc
    .record({ condition: text, body: texts, loop_vars: texts })
    .map((x) => structVariant('Loop', x)),
  fc.record({ inputs: texts }).map((x) => structVariant('Merge', x)),
  fc.record({ target: text, attr: text }).map((x) => structVariant('GetAttr', x)),
);

const graphOf = (node: fc.Arbitrary<rust.Rust>, edge: fc.Arbitrary<rust.Rust>) =>
  fc.array(node, { minLength: 1, maxLength: 5 }).chain((nodes) => {
    const end = fc.nat(nodes.length - 1);
    return fc.array(fc.tuple(end, end, edge), { maxLength: 40, size: 'max' }).map((edges) => ({
      nodes,
      edges,
      graph: { nodes: nodes.map(() => ({})), edges: edges.map(([from, to]) => ({ from, to })) },
    }));
  });

export const bareGraph = graphOf(
  fxNode,
  text.map((name) => struct('Edge', { name })),
).map(({ nodes, edges, graph }) => ({
  value: rust.fxGraph(nodes, edges),
  checkpoints: [{ graph }],
}));

const tensor = fc
  .tuple(
    fc.array(fc.nat(4), { maxLength: 3 }),
    fc.constantFrom(['U8', 1], ['BF16', 2], ['F32', 4], ['C128', 16]),
  )
  .chain(([shape, [dtype, width]]) => {
    const length = shape.reduce((count, size) => count * size, width);
    return fc.uint8Array({ minLength: length, maxLength: length }).map((data) => ({
      value: rust.tensorState(shape, dtype, data),
      model: { shape, dtype: dtype.toLowerCase(), bytes: bytesOf(data) },
    }));
  });

const metadata = fc.tuple(u64, fc.option(double), mapOf(text)).map(([step, loss, notes]) => ({
  value: rust.fxMetadata(step, loss, notes),
  model: { step, loss },
}));

const execution = fc.tuple(bareGraph, tensor, metadata).map(([graph, result, about]) => ({
  value: struct('ExecutionCheckpoint', {
    graph: graph.value,
    execution_state: struct('ExecutionState', {
      current_node: option('NodeIndex(0)'),
      completed_nodes: [],
      failed_nodes: ['NodeIndex(99)'],
      start_time: 0,
      elapsed_time: 3,
    }),
    inputs: new Map(),
    intermediate_results: new Map([['NodeIndex(0)', result.value]]),
    remaining_nodes: ['NodeIndex(0)'],
    metadata: about.value,
  }),
  checkpoints: [
    {
      ...graph.checkpoints[0],
      ...about.model,
      tensors: [{ name: 'intermediate_results/NodeIndex(0)', ...result.model }],
      execution: { strangers: ['NodeIndex(99)'] },
    },
  ],
}));

const optimizer = fc
  .record({
    optimizer_type: text,
    learning_rate: double.map(f64),
    step_count: u64,
    parameters: mapOf(double.map(f64)),
    param_states: mapOf(bytes),
  })
  .map((fields) => struct('OptimizerState', fields));
const generator = fc
  .record({ rng_type: text, state: bytes, seed: u64 })
  .map((x) => struct('RngState', x));

const data = fc
  .tuple(bareGraph, text, tensor, mapOf(optimizer), mapOf(generator), mapOf(bytes), metadata)
  .map(([graph, name, weight, optimizer_states, rng_states, custom_states, about]) => ({
    value: struct('CheckpointData', {
      graph: graph.value,
      tensor_states: new Map([[name, weight.value]]),
      optimizer_states,
      rng_states,
      custom_states,
      metadata: about.value,
    }),
    checkpoints: [
      { ...about.model, tensors: [{ name: `tensor_states/${name}`, ...weight.model }] },
    ],
  }));

const equalRows = fc.array(fc.float64Array({ ...finite, minLength: 2, maxLength: 2 }), {
  maxLength: 40,
  size: 'max',
});
const snapshot = fc
  .tuple(
    u64,
    fc.oneof(equalRows, fc.array(fc.float64Array({ ...finite, ...lengths }), { maxLength: 4 })),
  )
  .map(([step, tensors]) => ({
    value: rust.ipfrsCheckpoint(step, tensors),
    checkpoints: [
      {
        step,
        tensors: tensors.map((values) => ({ shape: [values.length], bytes: bytesOf(values) })),
      },
    ],
  }));

const snapshots = fc.array(snapshot, { minLength: 2, maxLength: 7 }).map((all) => ({
  value: all.map(({ value }) => value),
  checkpoints: all.flatMap(({ checkpoints }) => checkpoints),
}));

const delta = fc
  .tuple(u64, u64, texts, u64)
  .map(([fromVersion, toVersion, changedTensors, deltaBytes]) => ({
    value: struct('CheckpointDelta', {
      from_version: fromVersion,
      to_version: toVersion,
      changed_tensors: changedTensors,
      delta_bytes: deltaBytes,
    }),
    recordedDeltas: [{ fromVersion, toVersion, changedTensors, deltaBytes }],
  }));

const manager = fc
  .uniqueArray(fc.tuple(u64, texts, u64, texts, fc.option(u64)), {
    minLength: 1,
    maxLength: 4,
    selector: ([version]) => version,
  })
  .map((entries) => ({
    value: struct('TensorCheckpointManagerV2', {
      checkpoints: entries.map(([version, tensor_names, full_bytes, tags, from]) =>
        struct('CheckpointEntry', {
          version,
          timestamp_secs: version,
          tensor_names,
          full_bytes,
          tags,
          delta_from: option(from),
        }),
      ),
      policy: struct('CheckpointPolicy', {
        max_checkpoints: 10,
        keep_every_n: 5,
        delta_threshold_bytes: 1,
      }),
      stats: struct('CheckpointStats', {
        total_checkpoints: 1,
        full_checkpoints: 2,
        delta_checkpoints: 3,
        total_bytes: 4,
      }),
      next_version: 9,
    }),
    checkpoints: entries.map(([step, tensorNames, fullBytes, tags, deltaFrom]) => ({
      step,
      entry: { tensorNames, fullBytes, tags, deltaFrom },
    })),
  }));

const cluster = fc
  .tuple(
    text,
    u64,
    fc.array(fc.tuple(u64, fc.nat(), fc.nat()), { maxLength: 40, size: 'max' }),
    fc.array(fc.tuple(text, text)),
  )
  .map(([id, step, devices, notes]) => ({
    value: struct('CheckpointMetadata', {
      id,
      step,
      devices: devices.map(([node_id, rack_id, local_device_id]) =>
        struct('DeviceId', { node_id, rack_id, local_device_id }),
      ),
      timestamp: 0,
      metadata: notes.map((pair) => tuple(...pair)),
    }),
    checkpoints: [
      { step, writers: { devices: devices.map(([node, rack, local]) => ({ node, rack, local })) } },
    ],
  }));

const training = fc
  .tuple(
    u64,
    mapOf(fc.float32Array({ ...finite, ...lengths })),
    mapOf(single),
    mapOf(bytes),
    single,
    fc.nat(7),
  )
  .map(([step, model_state, metrics, rng_states, loss, rank]) => ({
    value: struct('TrainingCheckpoint', {
      step,
      epoch: 1,
      model_state,
      optimizer_state: new Map(),
      scheduler_state: metrics,
      rng_states,
      loss,
      metrics,
      config: new Map(),
      timestamp: 5,
      version: '1.0.0',
      distributed_meta: struct('DistributedMetadata', {
        world_size: 8,
        rank,
        process_group_info: new Map(),
        dp_size: 8,
        tp_size: 1,
        pp_size: 1,
        fsdp_sharding: new Map([['w', [1, 2]]]),
      }),
    }),
    checkpoints: [
      {
        step,
        part: { rank, worldSize: 8 },
        tensors: sorted(model_state).map(([key, values]) => ({
          name: `model_state/${key}`,
          bytes: bytesOf(values),
        })),
      },
    ],
  }));

const shape = fc
  .array(fc.nat(), { maxLength: 3 })
  .map((dims) =>
    rust.either(
      struct('Shape', { dims, strides_cache: variant('OnceLock', rust.raw('<uninit>')) }),
      struct('Shape', { dims }),
    ),
  );
const jitNode = fc
  .tuple(
    fc.constantFrom(variant('Input'), variant('MatMul'), variant('Custom', 'mine')),
    text,
    shape,
    fc.constantFrom(variant('Cpu'), variant('Cuda', 1)),
    mapOf(
      fc.oneof(
        text.map((x) => variant('String', x)),
        fc.array(fc.integer()).map((x) => variant('IntList', x)),
      ),
    ),
  )
  .map(([op, name, output_shape, device, attrs]) =>
    struct('Node', {
      operation: op,
      name,
      input_shapes: [option(null), option(output_shape)],
      output_shapes: [option(output_shape)],
      dtypes: [variant('F16')],
      device,
      attributes: attrs,
      op,
      dtype: variant('F16'),
      output_shape,
      attrs,
      inputs: [],
      is_output: false,
    }),
  );
const decisionType = fc.constantFrom(
  {
    value: variant('FuseOperations', index(0), index(0)),
    type: 'FuseOperations(0, 0)',
    nodes: [0, 0],
  },
  { value: variant('UnrollLoop', 4), type: 'UnrollLoop(4)', nodes: [] },
  { value: variant('MemoryLayout', 'NHWC'), type: 'MemoryLayout(NHWC)', nodes: [] },
);
const gradientFunction = fc.oneof(
  single.map((slope) => variant('Linear', slope)),
  fc.constantFrom(
    variant('ReLU'),
    rust.either(variant('Custom', rust.raw('0x558b6e1ea7e0')), variant('Custom')),
  ),
);
const operation = fc
  .record({
    name: text,
    inputs: texts,
    output: text,
    forward_val: single,
    grad_fn: gradientFunction,
  })
  .map((fields) => struct('TapeOperation', fields));

const compilation = fc
  .tuple(
    graphOf(jitNode, fc.constant(struct('Edge', { src_output: 0, dst_input: 1 }))),
    fc.array(fc.tuple(text, decisionType, single), { maxLength: 3 }),
    fc.array(operation, { maxLength: 3 }),
    mapOf(single),
  )
  .map(([{ nodes, edges, graph }, decisions, operations, gradients]) => {
    const tape = struct('ComputationTape', { operations, gradients });
    return {
      value: struct('DiffCompilationResult', {
        graph: struct('ComputationGraph', {
          graph: rust.petgraph(nodes, edges),
          inputs: [index(0)],
          outputs: [],
          metadata: struct('GraphMetadata', {
            name: 'g',
            version: '1',
            creator: 'c',
            target: option(null),
            optimization_level: variant('None'),
            custom: new Map(),
          }),
        }),
        decisions: decisions.map(([name, type, gradient]) =>
          struct('CompilationDecision', {
            name,
            decision_type: type.value,
            decision: struct('SoftDecision', { probability: f32(0.3), gradient }),
            impact: f32(1),
          }),
        ),
        estimated_performance: struct('PerformanceMetrics', {
          exec_time_us: f32(74.5),
          memory_bytes: f32(1024),
          flops: f32(1e20),
          cache_efficiency: f32(0.85),
        }),
        tape: rust.either(struct('Mutex', { data: tape, poisoned: false }), tape),
      }),
      checkpoints: [
        {
          graph,
          compilation: {
            decisions: decisions.map(([name, { type, nodes: named }]) => ({
              name,
              type,
              nodes: named,
              probability: 0.3,
            })),
            estimates: {
              execTimeMicroseconds: 74.5,
              memoryBytes: 1024,
              flops: 1e20,
              cacheEfficiency: 0.85,
            },
          },
        },
      ],
    };
  });

export const RANDOM_RECORDS = {
  ExecutionCheckpoint: execution,
  CheckpointData: data,
  FxGraph: bareGraph,
  Checkpoint: snapshot,
  'Vec<Checkpoint>': snapshots,
  CheckpointDelta: delta,
  TensorCheckpointManagerV2: manager,
  'distributed CheckpointMetadata': cluster,
  TrainingCheckpoint: training,
  DiffCompilationResult: compilation,
};
