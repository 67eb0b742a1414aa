//! A swarm of 100,000 fish in 3D, bullets that spawn and die in 2D, a million trees, and an army.

mod army;
mod bullets;
mod forest;
mod grass;
mod swarm;

use godot::prelude::*;

struct Demo;

// SAFETY: this is the library's only entry point, and the rest of it is safe code.
#[gdextension]
unsafe impl ExtensionLibrary for Demo {
    fn on_stage_init(stage: InitStage) {
        if stage == InitStage::Scene {
            mmbuf::shader::update_include::<swarm::Fish>("res://fish.gdshaderinc");
            mmbuf::shader::update_include::<army::Soldier>("res://soldier.gdshaderinc");
        }
    }
}
