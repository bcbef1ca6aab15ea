// Stands in for torsh, ipfrs and petgraph when the code in docs/reference/rust.md is compiled: the same
// paths, signatures and Debug text, with only enough behind them to run a small graph.
// The test compiles it once and names it as each of those crates.
use std::collections::HashMap;
use std::fmt;

pub type TorshResult<T> = Result<T, String>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct NodeIndex(pub usize);

impl fmt::Debug for NodeIndex {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "NodeIndex({})", self.0)
    }
}

#[derive(Clone)]
pub struct Graph {
    pub nodes: Vec<Node>,
    pub edges: Vec<(usize, usize, Edge)>,
}

impl Graph {
    pub fn node_indices(&self) -> impl Iterator<Item = NodeIndex> {
        (0..self.nodes.len()).map(NodeIndex)
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        use std::collections::BTreeMap;
        let pairs: Vec<_> = self.edges.iter().map(|(a, b, _)| format!("({a}, {b})")).collect();
        let nodes: BTreeMap<_, _> = self.nodes.iter().enumerate().collect();
        let edges: BTreeMap<_, _> = self.edges.iter().map(|edge| &edge.2).enumerate().collect();
        out.debug_struct("Graph")
            .field("Ty", &"Directed")
            .field("node_count", &nodes.len())
            .field("edge_count", &edges.len())
            .field("edges", &format_args!("{}", pairs.join(", ")))
            .field("node weights", &nodes)
            .field("edge weights", &edges)
            .finish()
    }
}

pub mod algo {
    use super::*;

    /// The test's graph is built in order.
    pub fn toposort(graph: &Graph, _space: Option<()>) -> Result<Vec<NodeIndex>, NodeIndex> {
        Ok(graph.node_indices().collect())
    }
}

#[derive(Debug, Clone)]
pub enum Node { Input(String), Call(String, Vec<String>), Output }

#[derive(Debug, Clone)]
pub struct Edge { pub name: String }

#[derive(Debug, Clone)]
pub struct FxGraph { pub graph: Graph, pub inputs: Vec<NodeIndex>, pub outputs: Vec<NodeIndex> }

impl FxGraph {
    pub fn get_node(&self, index: NodeIndex) -> Option<&Node> {
        self.graph.nodes.get(index.0)
    }
}

#[derive(Clone)]
pub struct Tensor { values: Vec<f32>, dims: Vec<usize> }

impl Tensor {
    pub fn new(values: Vec<f32>, dims: Vec<usize>) -> Self {
        Self { values, dims }
    }

    pub fn to_vec(&self) -> TorshResult<Vec<f32>> {
        Ok(self.values.clone())
    }
}

pub mod interpreter {
    use super::*;

    #[derive(Default)]
    pub struct ExecutionEnvironment(HashMap<NodeIndex, Tensor>);

    impl ExecutionEnvironment {
        pub fn get(&self, index: NodeIndex) -> Option<&Tensor> {
            self.0.get(&index)
        }
    }

    #[derive(Default)]
    pub struct GraphInterpreter(ExecutionEnvironment);

    impl GraphInterpreter {
        pub fn env(&self) -> &ExecutionEnvironment {
            &self.0
        }

        /// Runs a chain. As upstream, it keeps what it had when a node fails, and nothing for an output.
        pub fn run(&mut self, graph: &FxGraph, inputs: HashMap<String, Tensor>) -> TorshResult<Vec<Tensor>> {
            let stored = &mut self.0 .0;
            stored.clear();
            for (at, node) in graph.graph.nodes.iter().enumerate() {
                let value = match node {
                    Node::Input(name) => inputs[name].clone(),
                    Node::Output => continue,
                    Node::Call(op, _) => {
                        let apply: fn(&f32) -> f32 = match op.as_str() {
                            "neg" => |x| -x,
                            "sqrt" => |x| x.sqrt(),
                            _ => return Err(format!("no operation {op}")),
                        };
                        let before = &stored[&NodeIndex(at - 1)];
                        Tensor::new(before.values.iter().map(apply).collect(), before.dims.clone())
                    }
                };
                stored.insert(NodeIndex(at), value);
            }
            Ok(Vec::new())
        }
    }
}

pub use checkpointing::create_checkpoint;

pub mod checkpointing {
    use super::*;

    type States = HashMap<String, TensorState>;
    type Blobs = HashMap<String, Vec<u8>>;

    #[derive(Debug)]
    pub struct TensorState {
        pub shape: Vec<usize>, pub dtype: String, pub data: Vec<u8>,
        pub device_type: String, pub requires_grad: bool,
    }

    impl TensorState {
        pub fn from_tensor(tensor: &Tensor) -> TorshResult<Self> {
            let (shape, data) = (tensor.dims.clone(), vec![0; 4 * tensor.values.len()]);
            Ok(Self { shape, dtype: "F32".into(), data, device_type: "cpu".into(), requires_grad: false })
        }
    }

    #[derive(Debug, Default)]
    pub struct CheckpointMetadata {
        pub timestamp: u64, pub step: u64, pub loss: Option<f64>, pub model_info: String,
        pub user_metadata: HashMap<String, String>, pub checksum: String, pub version: u32,
    }

    impl CheckpointMetadata {
        pub fn new(step: u64, model_info: String) -> Self {
            Self { step, model_info, ..Self::default() }
        }
    }

    #[derive(Debug)]
    pub struct ExecutionState {
        pub current_node: Option<String>, pub completed_nodes: Vec<String>,
        pub failed_nodes: Vec<String>, pub start_time: u64, pub elapsed_time: u64,
    }

    #[derive(Debug)]
    pub struct ExecutionCheckpoint {
        pub graph: FxGraph, pub execution_state: ExecutionState, pub inputs: States,
        pub intermediate_results: States, pub remaining_nodes: Vec<String>, pub metadata: CheckpointMetadata,
    }

    #[derive(Debug)]
    pub struct CheckpointData {
        pub graph: FxGraph, pub tensor_states: States, pub optimizer_states: HashMap<String, ()>,
        pub rng_states: HashMap<String, ()>, pub custom_states: Blobs, pub metadata: CheckpointMetadata,
    }

    pub fn create_checkpoint(
        graph: &FxGraph, tensors: HashMap<String, Tensor>, step: u64, loss: Option<f64>,
    ) -> TorshResult<CheckpointData> {
        let zeros = tensors.into_iter().map(|(name, tensor)| Ok((name, TensorState::from_tensor(&tensor)?)));
        Ok(CheckpointData {
            graph: graph.clone(),
            tensor_states: zeros.collect::<TorshResult<_>>()?,
            optimizer_states: HashMap::new(),
            rng_states: HashMap::new(),
            custom_states: HashMap::new(),
            metadata: CheckpointMetadata { step, loss, ..Default::default() },
        })
    }
}

#[derive(Debug)]
pub struct Checkpoint {
    pub id: u64, pub tick: u64, pub label: String,
    pub tensor_data: Vec<Vec<f64>>, pub metadata: HashMap<String, String>,
}

pub struct TensorCheckpointer(pub Vec<Checkpoint>);

impl TensorCheckpointer {
    pub fn list_checkpoints(&self) -> Vec<(u64, String, u64)> {
        self.0.iter().map(|each| (each.id, each.label.clone(), each.tick)).collect()
    }

    pub fn get_checkpoint(&self, id: u64) -> Option<&Checkpoint> {
        self.0.iter().find(|each| each.id == id)
    }
}

#[derive(Debug)]
pub struct CheckpointDelta {
    pub from_version: u64, pub to_version: u64, pub changed_tensors: Vec<String>, pub delta_bytes: u64,
}

#[derive(Debug, Default)]
pub struct CheckpointEntry {
    pub version: u64, pub timestamp_secs: u64, pub tensor_names: Vec<String>,
    pub full_bytes: u64, pub tags: Vec<String>, pub delta_from: Option<u64>,
}

#[derive(Debug, Default)]
pub struct CheckpointPolicy { pub max_checkpoints: usize, pub keep_every_n: u64, pub delta_threshold_bytes: u64 }

#[derive(Debug, Default)]
pub struct CheckpointStats {
    pub total_checkpoints: usize, pub full_checkpoints: usize, pub delta_checkpoints: usize, pub total_bytes: u64,
}

#[derive(Debug, Default)]
pub struct TensorCheckpointManagerV2 {
    pub checkpoints: Vec<CheckpointEntry>, pub policy: CheckpointPolicy,
    pub stats: CheckpointStats, pub next_version: u64,
}

impl TensorCheckpointManagerV2 {
    pub fn versions(&self) -> Vec<u64> {
        self.checkpoints.iter().map(|entry| entry.version).collect()
    }

    pub fn compute_delta(&self, from_version: u64, to_version: u64) -> Option<CheckpointDelta> {
        Some(CheckpointDelta { from_version, to_version, changed_tensors: Vec::new(), delta_bytes: 300 })
    }
}
