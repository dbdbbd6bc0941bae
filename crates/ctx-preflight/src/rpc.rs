//! Pi in RPC mode.

use std::collections::VecDeque;
use std::process::Command;
use std::time::Duration;

use ctx_core::text::clip;
use serde_json::{Value, json};

use crate::process::Process;
use crate::{Limits, RunError};

/// A running Pi. Dropping it kills Pi and whatever Pi has started.
#[derive(Debug)]
pub struct Pi {
    process: Process,
    /// Every record that Pi has printed, except the deltas of streamed messages.
    pub records: Vec<Value>,
    /// The JSON of the updates that were streamed for the latest prompt.
    pub streamed: String,
    /// What to pick in the next dialogs: the first option that holds the text. With none left, a
    /// dialog is dismissed.
    pub picks: VecDeque<String>,
    calls: u32,
}

impl Pi {
    /// Starts `command` in RPC mode, with limits that suit a long scripted run.
    pub fn start(command: Command) -> Result<Self, RunError> {
        Self::start_within(command, Limits { time: Duration::from_mins(5), bytes: 4 << 30 })
    }

    /// Starts `command` in RPC mode.
    pub fn start_within(mut command: Command, limits: Limits) -> Result<Self, RunError> {
        command.args(["--mode", "rpc"]);
        let process = Process::start(command, limits)?;
        Ok(Self {
            process,
            records: Vec::new(),
            streamed: String::new(),
            picks: VecDeque::new(),
            calls: 0,
        })
    }

    /// Pi's process id.
    pub fn id(&self) -> u32 {
        self.process.id
    }

    /// Sends a command, and returns the data of its response.
    pub async fn call(&mut self, mut command: Value) -> Result<Value, RunError> {
        self.calls += 1;
        command["id"] = format!("call-{}", self.calls).into();
        self.send(&command).await?;
        let is_response = |r: &Value| r["type"] == "response" && r["id"] == command["id"];
        let response = self.until(self.records.len(), is_response).await?;
        if response["success"] == true {
            return Ok(response["data"].clone());
        }
        let command = command["type"].to_string();
        let error = response["error"].to_string();
        Err(RunError::Refused { command, error: clip(&error, 400).into() })
    }

    /// Sends a prompt, and waits for the run to settle.
    pub async fn prompt(&mut self, message: &str) -> Result<(), RunError> {
        let from = self.records.len();
        self.streamed.clear();
        self.call(json!({"type": "prompt", "message": message})).await?;
        self.until(from, |record| record["type"] == "agent_settled").await.map(drop)
    }

    /// Runs an extension's command, and returns the notices that it showed, one a line.
    pub async fn command(&mut self, line: &str) -> Result<String, RunError> {
        let before = self.notices().len();
        self.call(json!({"type": "prompt", "message": line})).await?;
        Ok(self.notices()[before..].join("\n"))
    }

    /// The notices that extensions have shown.
    pub fn notices(&self) -> Vec<&str> {
        let shown = self.records.iter().filter(|record| record["method"] == "notify");
        shown.filter_map(|record| record["message"].as_str()).collect()
    }

    /// The text of a footer item.
    pub fn footer(&self, key: &str) -> Option<&str> {
        self.records.iter().rfind(|record| record["statusKey"] == key)?["statusText"].as_str()
    }

    /// The first record from index `from` on that `wanted` accepts, waiting for it if need be.
    pub async fn until(
        &mut self,
        mut from: usize,
        wanted: impl Fn(&Value) -> bool,
    ) -> Result<&Value, RunError> {
        loop {
            if let Some(index) = self.records[from..].iter().position(&wanted) {
                return Ok(&self.records[from + index]);
            }
            from = self.records.len();
            if !self.read().await? {
                return Err(self.ended().await);
            }
        }
    }

    /// Closes Pi's input, and reads on until Pi has ended.
    pub async fn close(&mut self) -> Result<(), RunError> {
        self.close_input();
        while self.read().await? {}
        self.process.finish().await
    }

    pub(crate) async fn send(&mut self, record: &Value) -> Result<(), RunError> {
        self.process.write_line(&record.to_string()).await
    }

    pub(crate) fn close_input(&mut self) {
        self.process.close_input();
    }

    pub(crate) async fn ended(&mut self) -> RunError {
        self.process.ended().await
    }

    /// The next record, which is neither kept nor answered.
    pub(crate) async fn next(&mut self) -> Result<Option<Value>, RunError> {
        let Some(line) = self.process.line().await? else { return Ok(None) };
        let record = serde_json::from_str(&line).ok().filter(Value::is_object);
        record.map(Some).ok_or_else(|| RunError::NotJson(clip(&line, 80).into()))
    }

    /// Reads and keeps one record, and answers it if it is a dialog. Returns whether there was one.
    async fn read(&mut self) -> Result<bool, RunError> {
        let Some(record) = self.next().await? else { return Ok(false) };
        if record["method"] == "select" {
            let pick = self.picks.pop_front();
            let mut options = record["options"].as_array().into_iter().flatten();
            let picked = pick.and_then(|pick| options.find(|o| o.to_string().contains(&pick)));
            let mut answer = json!({"type": "extension_ui_response", "id": record["id"]});
            match picked {
                Some(option) => answer["value"] = option.clone(),
                None => answer["cancelled"] = true.into(),
            }
            self.send(&answer).await?;
        }
        if record["type"] == "message_update" {
            self.streamed += &record.to_string();
        } else {
            self.records.push(record);
        }
        Ok(true)
    }
}
