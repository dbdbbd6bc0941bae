//! The providers' documented rules for a request, as far as an edit can break them.

use std::collections::BTreeSet;

use serde_json::Value;

use super::request::Api;

const MOST_CACHE_MARKS: usize = 4;

/// The rule that `request` breaks, if it breaks one. `betas` is its `anthropic-beta` header.
pub(super) fn fault(api: Api, request: &Value, betas: &str) -> Option<&'static str> {
    match api {
        Api::Anthropic => {
            let messages = request["messages"].as_array()?;
            in_thinking(&request["thinking"], betas)
                .or_else(|| in_cache_marks(request))
                .or_else(|| in_order(messages))
                .or_else(|| messages.iter().find_map(in_message))
        }
        Api::Responses => in_items(request["input"].as_array()?),
        Api::Chat | Api::Google => None,
    }
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn in_thinking(thinking: &Value, betas: &str) -> Option<&'static str> {
    let is_on = thinking["type"] == "adaptive" || thinking["type"] == "enabled";
    let may_bind = is_on && betas.contains("thinking-binding-controls");
    (thinking.get("block_binding").is_some() && !may_bind)
        .then_some("thinking.block_binding needs its beta, and thinking that is on")
}

fn in_cache_marks(request: &Value) -> Option<&'static str> {
    let history = list(&request["messages"]).flat_map(|message| list(&message["content"]));
    let blocks = list(&request["tools"]).chain(list(&request["system"])).chain(history);
    let marks = blocks.chain([request]).filter_map(|block| block.get("cache_control"));
    let are_short: Vec<bool> = marks.map(|mark| mark["ttl"] != "1h").collect();
    if are_short.len() > MOST_CACHE_MARKS {
        return Some("a request may have four cache marks at most");
    }
    (!are_short.is_sorted()).then_some("a cache mark for an hour must not follow a shorter one")
}

fn in_message(message: &Value) -> Option<&'static str> {
    let is_blank =
        |block: &Value| block["text"].as_str().is_some_and(|text| text.trim().is_empty());
    if list(&message["content"]).any(is_blank) {
        return Some("a text block must not be blank");
    }
    let is_plain = |block: &Value| block["type"] == "text" && block.get("cache_control").is_none();
    let is_only_text =
        message.get("output_config").is_none() && list(&message["content"]).all(is_plain);
    (message["clear_at"] == "next_user_message" && !is_only_text)
        .then_some("a system message for one turn may hold only text")
}

fn in_order(messages: &[Value]) -> Option<&'static str> {
    let ids = |message: &Value, kind: &str, key: &str| -> BTreeSet<String> {
        let blocks = list(&message["content"]).filter(|block| block["type"] == kind);
        blocks.map(|block| block[key].to_string()).collect()
    };
    let ends = [&Value::Null];
    let padded: Vec<&Value> = ends.into_iter().chain(messages).chain(ends).collect();
    padded.windows(2).find_map(|pair| {
        let roles = [pair[0], pair[1]].map(|message| message["role"].as_str());
        match roles {
            _ if ids(pair[0], "tool_use", "id") != ids(pair[1], "tool_result", "tool_use_id") => {
                Some("each tool_use needs its tool_result in the next message")
            }
            [None | Some("assistant"), Some("system")] | [Some("system"), Some("user")] => {
                Some("a system message must follow the user's, and come before a reply")
            }
            [None, Some("assistant")] => Some("the first message must be the user's"),
            _ => None,
        }
    })
}

fn in_items(items: &[Value]) -> Option<&'static str> {
    let ids = |ending: &str| -> BTreeSet<&str> {
        let is_kind =
            |item: &&Value| item["type"].as_str().is_some_and(|kind| kind.ends_with(ending));
        items.iter().filter(is_kind).filter_map(|item| item["call_id"].as_str()).collect()
    };
    if ids("_call") != ids("_output") {
        return Some("each call needs its output, and each output its call");
    }
    let are_updates =
        |pair: &[Value]| pair.iter().all(|item| item["type"] == "configuration_update");
    items
        .windows(2)
        .any(are_updates)
        .then_some("two configuration updates must not be side by side")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_rule_refuses_a_request_that_breaks_it() {
        let mark = |ttl| json!({"cache_control": {"ttl": ttl}});
        let user = json!({"role": "user", "content": "Hello."});
        let for_turn =
            json!({"role": "system", "clear_at": "next_user_message", "output_config": {}});
        let update = json!({"type": "configuration_update"});
        for (request, word) in [
            (
                json!({"messages": [], "thinking": {"type": "adaptive", "block_binding": {}}}),
                "beta",
            ),
            (json!({"messages": [], "system": vec![mark("5m"); 5]}), "four"),
            (json!({"messages": [], "system": [mark("5m"), mark("1h")]}), "an hour"),
            (json!({"messages": [{"role": "user", "content": [{"text": " "}]}]}), "blank"),
            (json!({"messages": [user, for_turn]}), "only text"),
            (json!({"input": [update, update]}), "side by side"),
        ] {
            let api = if request["input"].is_array() { Api::Responses } else { Api::Anthropic };
            assert!(fault(api, &request, "").is_some_and(|rule| rule.contains(word)), "{request}");
        }
    }
}
