//! Writes each type with the real torsh and ipfrs crates, by the manual's own code.
//! Run: cargo run --manifest-path test/generators/rust/Cargo.toml -- test/fixtures
use std::{error::Error, path::Path, time::Duration};

use ipfrs_tensorlogic::{checkpoint_v2, checkpointer};
use torsh_core::{device::DeviceType, distributed, DType, Shape};
use torsh_distributed::fault_tolerance;
use torsh_jit::{differentiable_compilation as jit, graph::GraphBuilder, graph::Operation};

macro_rules! manual {
    ($name:literal) => {
        include!(concat!(env!("OUT_DIR"), "/", $name, ".rs"))
    };
}

include!(concat!(env!("OUT_DIR"), "/helper.rs"));

type Outcome = Result<(), Box<dyn Error>>;

fn chain(ops: &[&str]) -> FxGraph {
    let mut tracer = torsh_fx::ModuleTracer::new();
    let mut last = "x".to_string();
    tracer.add_input(&last);
    for (index, op) in ops.iter().enumerate() {
        tracer.add_call(op, vec![last]);
        last = format!("node_{index}");
    }
    tracer.add_output(&last);
    tracer.finalize()
}

fn tensors(values: [f32; 4]) -> TorshResult<HashMap<String, Tensor>> {
    let tensor = Tensor::from_data(values.to_vec(), vec![2, 2], DeviceType::Cpu)?;
    Ok(HashMap::from([("x".to_string(), tensor)]))
}

fn run(step: u64, graph: FxGraph, inputs: HashMap<String, Tensor>) -> Outcome {
    let mut interpreter = GraphInterpreter::new(DeviceType::Cpu);
    manual!("execution");
    Ok(())
}

fn execution() -> Outcome {
    run(1, chain(&["relu"]), tensors([-4.0, -0.25, 1.0, 9.0])?)
}

/// Infinity goes in, NaN comes of it, and then a node fails.
fn failure() -> Outcome {
    let mut tracer = torsh_fx::ModuleTracer::new();
    tracer.add_input("x");
    tracer.add_call("mul", vec!["x".into(), "x".into()]);
    tracer.add_call("sub", vec!["node_0".into(), "node_0".into()]);
    tracer.add_call("unknown", vec!["node_1".into()]);
    tracer.add_call("relu", vec!["node_2".into()]);
    tracer.add_output("node_3");
    run(2, tracer.finalize(), tensors([3e30, -0.25, 1.0, 9.0])?)
}

fn data() -> Outcome {
    let (graph, step, loss) = (chain(&["relu"]), 3, 0.5);
    let weights = tensors([-4.0, -0.25, 1.0, 9.0])?;
    manual!("data");
    Ok(())
}

fn placeholder() -> Outcome {
    let graph = chain(&["relu"]);
    let data = torsh_fx::create_checkpoint(&graph, tensors([1.0; 4])?, 4, None)?;
    torsh_fx::save_checkpoint("./saved.ckpt", data, None)?;
    // A symbolic link, which not every checkout could hold.
    Ok(std::fs::remove_file("latest.ckpt")?)
}

fn graphs() -> Outcome {
    let graph = chain(&["relu", "tanh"]);
    std::fs::write("graph.json", graph.to_json()?)?;
    std::fs::write("graph.oxicode", graph.to_binary()?)?;
    std::fs::write("graph.txt", format!("{graph:#?}"))?;
    Ok(())
}

fn history() -> Outcome {
    let config = checkpointer::CheckpointConfig {
        max_checkpoints: 5,
        auto_checkpoint_interval: 10,
    };
    let mut checkpointer = checkpointer::TensorCheckpointer::new(config);
    for loss in [0.5, 0.25] {
        (0..10).for_each(|_| checkpointer.tick());
        let metadata = HashMap::from([("loss".to_string(), loss.to_string())]);
        checkpointer.create_checkpoint("saved", vec![vec![loss * 4.0, 1e-7]], metadata);
    }
    manual!("history");
    Ok(())
}

fn lineage() -> Outcome {
    let policy = checkpoint_v2::CheckpointPolicy {
        max_checkpoints: 5,
        keep_every_n: 10,
        delta_threshold_bytes: 100,
    };
    let mut manager = checkpoint_v2::TensorCheckpointManagerV2::new(policy);
    manager.save(vec!["a".into()], 1000, 1_700_000_000, vec![]);
    manager.save(
        vec!["a".into(), "b".into()],
        2000,
        1_700_000_060,
        vec!["best".into()],
    );
    manual!("lineage");
    Ok(())
}

fn devices() -> Outcome {
    for (step, count) in [(10, 4), (20, 3)] {
        let devices = (0..count)
            .map(|at| distributed::DeviceId::new(at / 2, 0, at % 2))
            .collect();
        let mut metadata = distributed::CheckpointMetadata::new("run", step, devices);
        metadata.add_metadata("note", "kept");
        manual!("devices");
    }
    Ok(())
}

fn training() -> Outcome {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let config = fault_tolerance::CheckpointConfig {
        checkpoint_dir: ".".into(),
        ..Default::default()
    };
    let second = Duration::from_secs(1);
    let manager = fault_tolerance::CheckpointManager::new(config, second, second)?;
    for rank in 0..2 {
        let checkpoint = fault_tolerance::TrainingCheckpoint {
            step: 7,
            epoch: 1,
            model_state: HashMap::from([(format!("w{rank}"), vec![0.1, -2.0, rank as f32])]),
            optimizer_state: HashMap::new(),
            scheduler_state: HashMap::new(),
            rng_states: HashMap::new(),
            loss: 0.75,
            metrics: HashMap::new(),
            config: HashMap::new(),
            timestamp: 1_700_000_000,
            version: "1.0.0".into(),
            distributed_meta: fault_tolerance::DistributedMetadata {
                world_size: 2,
                rank,
                process_group_info: HashMap::new(),
                dp_size: 2,
                tp_size: 1,
                pp_size: 1,
                fsdp_sharding: HashMap::new(),
            },
        };
        runtime.block_on(manager.save_checkpoint(checkpoint, rank))?;
    }
    Ok(())
}

fn compile() -> Outcome {
    let mut builder = GraphBuilder::new();
    let input = builder.add_input("x".into(), Shape::new(vec![2, 4]), DType::F32);
    let weight = builder.add_parameter("w".into(), Shape::new(vec![4, 3]), DType::F32, true);
    let product = builder.add_operation("product".into(), Operation::MatMul);
    let softmax = builder.add_operation("softmax".into(), Operation::Softmax { dim: Some(1) });
    builder.connect_with_ports(input, 0, product, 0)?;
    builder.connect_with_ports(weight, 0, product, 1)?;
    builder.connect(product, softmax)?;
    builder.mark_output(softmax)?;
    let (graph, params) = (builder.build()?, jit::CompilationParams::new());
    let mut compiler = jit::DifferentiableCompiler::new();
    manual!("compile");
    Ok(())
}

fn main() -> Outcome {
    let fixtures = Path::new(&std::env::args().nth(1).ok_or("name a folder")?).canonicalize()?;
    let cases: [(&str, fn() -> Outcome); 10] = [
        ("execution", execution),
        ("failure", failure),
        ("data", data),
        ("placeholder", placeholder),
        ("graphs", graphs),
        ("history", history),
        ("lineage", lineage),
        ("devices", devices),
        ("training", training),
        ("compile", compile),
    ];
    for (name, write) in cases {
        let input = fixtures.join(format!("crates-{name}/input"));
        std::fs::create_dir_all(&input)?;
        std::env::set_current_dir(input)?;
        write()?;
    }
    Ok(())
}
