//! The published schema. Only the tests build it, which keeps its generator out of the binary.

use super::document::Report;
use super::values::{PerMetric, Rows};
use nonius_analysis::METRICS;
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use std::borrow::Cow;
use std::{env, fs};

impl<T: JsonSchema> JsonSchema for Rows<'_, T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        Vec::<T>::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        Vec::<T>::json_schema(generator)
    }
}

impl<T: JsonSchema> JsonSchema for PerMetric<T> {
    fn schema_name() -> Cow<'static, str> {
        format!("PerMetric{}", T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let mut properties = serde_json::Map::new();
        for metric in &METRICS {
            let mut value = generator.subschema_for::<Option<T>>();
            value.insert("description".into(), metric.label.into());
            properties.insert(metric.key.into(), value.into());
        }
        let keys: Vec<_> = properties.keys().collect();
        json_schema!({ "type": "object", "properties": properties, "required": keys })
    }
}

#[test]
fn the_published_schemas_are_current() {
    assert_published::<Report>("report");
    assert_published::<super::diff::Document>("diff");
}

fn assert_published<T: JsonSchema>(name: &str) {
    let generator = SchemaSettings::draft2020_12().for_serialize().into_generator();
    let schema = serde_json::to_string_pretty(&generator.into_root_schema_for::<T>());
    let schema = schema.unwrap() + "\n";
    let path = &format!("{}/../../docs/{name}.schema.json", env!("CARGO_MANIFEST_DIR"));
    if env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
        fs::write(path, &schema).unwrap();
    }
    let is_current = fs::read_to_string(path).is_ok_and(|published| published == schema);
    assert!(is_current, "run `INSTA_UPDATE=always cargo test -p nonius-report` to renew {path}");
}
