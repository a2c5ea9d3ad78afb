"""Tiny models of each type: the class, its config, and the inputs that differ from the usual ones."""

BERT = dict(vocab_size=23, hidden_size=12, num_hidden_layers=2, num_attention_heads=3, intermediate_size=10, max_position_embeddings=14)
DISTIL = dict(vocab_size=23, dim=12, n_layers=2, n_heads=3, hidden_dim=10, max_position_embeddings=12)
MODERN = dict(BERT, num_hidden_layers=3, pad_token_id=1, bos_token_id=0, eos_token_id=2, cls_token_id=0, sep_token_id=2, local_attention=5)
GPT2 = dict(vocab_size=23, n_embd=12, n_layer=2, n_head=3, n_positions=12, bos_token_id=2, eos_token_id=2)
LLAMA = dict(vocab_size=23, hidden_size=16, num_hidden_layers=1, num_attention_heads=4, num_key_value_heads=2, intermediate_size=10, head_dim=8)
WINDOWS = dict(LLAMA, num_hidden_layers=2, sliding_window=3, max_window_layers=1)
GEMMA = dict(LLAMA, num_hidden_layers=2, sliding_window=4, sliding_window_pattern=2, query_pre_attn_scalar=5)
T5 = dict(vocab_size=23, d_model=12, d_kv=5, d_ff=10, num_layers=2, num_decoder_layers=1, num_heads=2, decoder_start_token_id=0)
WHISPER = dict(
    vocab_size=23, num_mel_bins=5, d_model=12, encoder_layers=1, decoder_layers=2, encoder_attention_heads=3, decoder_attention_heads=2,
    encoder_ffn_dim=10, decoder_ffn_dim=14, max_source_positions=6, max_target_positions=9, pad_token_id=1, bos_token_id=1, eos_token_id=1,
    decoder_start_token_id=4,
)
VIT = dict(hidden_size=12, num_hidden_layers=2, num_attention_heads=3, image_size=12, patch_size=4)
RESNET = dict(embedding_size=6, hidden_sizes=[8, 12], depths=[1, 2])
CONVNEXT = dict(num_stages=2, hidden_sizes=[6, 10], depths=[1, 2], patch_size=2)
THREE = dict(id2label={"0": "a", "1": "b", "2": "c"})
FAR = dict(first_position=3000)
LONG = dict(LLAMA, max_position_embeddings=4096)

# The configs are written as they stand here, so that older spellings and defaults are tested too.
CASES: dict[str, tuple] = {
    "bert": ("BertModel", dict(BERT, hidden_act="gelu_new", layer_norm_eps=1e-2, type_vocab_size=3), dict(types=True)),
    "bert, as a decoder": ("BertModel", dict(BERT, is_decoder=True, hidden_act="relu2")),
    "bert, masked": ("BertForMaskedLM", dict(BERT, hidden_act="quick_gelu")),
    "bert, masked and untied": ("BertForMaskedLM", dict(BERT, tie_word_embeddings=False)),
    "bert, texts": ("BertForSequenceClassification", dict(BERT, **THREE), dict(types=True)),
    "bert, a score": ("BertForSequenceClassification", dict(BERT, num_labels=1)),
    "bert, several labels": ("BertForSequenceClassification", dict(BERT, **THREE, problem_type="multi_label_classification")),
    "bert, tokens": ("BertForTokenClassification", dict(BERT, **THREE)),
    "distilbert": ("DistilBertModel", dict(DISTIL, activation="relu")),
    "distilbert, masked": ("DistilBertForMaskedLM", DISTIL),
    "distilbert, texts": ("DistilBertForSequenceClassification", dict(DISTIL, **THREE)),
    "distilbert, tokens": ("DistilBertForTokenClassification", DISTIL),
    "roberta": ("RobertaModel", dict(BERT, type_vocab_size=1)),
    "roberta, masked": ("RobertaForMaskedLM", dict(BERT, hidden_act="silu", pad_token_id=2)),
    "roberta, texts": ("RobertaForSequenceClassification", dict(BERT, **THREE)),
    "xlm-roberta, tokens": ("XLMRobertaForTokenClassification", dict(BERT, **THREE)),
    "mpnet": ("MPNetModel", dict(BERT, max_position_embeddings=150), dict(length=140)),
    "mpnet, masked": ("MPNetForMaskedLM", BERT),
    "mpnet, texts": ("MPNetForSequenceClassification", dict(BERT, relative_attention_num_buckets=40)),
    "mpnet, tokens": ("MPNetForTokenClassification", BERT),
    "modernbert": ("ModernBertModel", dict(MODERN, global_attn_every_n_layers=2, global_rope_theta=50.0, local_rope_theta=7.0)),
    "modernbert, masked": ("ModernBertForMaskedLM", dict(MODERN, norm_bias=True, attention_bias=True, classifier_bias=True, decoder_bias=False)),
    "modernbert, texts": ("ModernBertForSequenceClassification", dict(MODERN, mlp_bias=True, classifier_pooling="mean", classifier_activation="silu")),
    "modernbert, tokens": ("ModernBertForTokenClassification", dict(
        MODERN, layer_types=["sliding_attention", "sliding_attention", "full_attention"],
        rope_parameters=dict(full_attention=dict(rope_type="linear", factor=3.0, rope_theta=9.0), sliding_attention=dict(rope_type="default", rope_theta=90.0)),
    )),
    "gpt2": ("GPT2Model", dict(GPT2, n_inner=12, scale_attn_by_inverse_layer_idx=True), dict(types=True)),
    "gpt2, causal": ("GPT2LMHeadModel", GPT2),
    "gpt2, padded on the left": ("GPT2LMHeadModel", dict(GPT2, scale_attn_weights=False, tie_word_embeddings=False), dict(left=True)),
    "gpt2, texts": ("GPT2ForSequenceClassification", dict(GPT2, pad_token_id=1, **THREE)),
    "gpt2, tokens": ("GPT2ForTokenClassification", GPT2),
    "llama": ("LlamaModel", dict(LLAMA, head_dim=None, num_key_value_heads=1, attention_bias=True, mlp_bias=True, rope_theta=30.0)),
    "llama, causal": ("LlamaForCausalLM", dict(LLAMA, num_hidden_layers=2, tie_word_embeddings=True, pad_token_id=3)),
    "llama, packed": ("LlamaForCausalLM", LLAMA, dict(packed=True)),
    "llama, texts": ("LlamaForSequenceClassification", dict(LLAMA, pad_token_id=1, **THREE), dict(left=True)),
    "llama, tokens": ("LlamaForTokenClassification", LLAMA),
    "llama, linear rope": ("LlamaModel", dict(LONG, rope_scaling=dict(type="linear", factor=4.0)), FAR),
    "llama, dynamic rope": ("LlamaModel", dict(LLAMA, max_position_embeddings=6, rope_scaling=dict(type="dynamic", factor=2.0))),
    "llama, llama3 rope": ("LlamaModel", dict(LONG, rope_theta=500.0, rope_scaling=dict(
        rope_type="llama3", factor=8.0, low_freq_factor=1.0, high_freq_factor=4.0, original_max_position_embeddings=64,
    )), FAR),
    "llama, yarn": ("LlamaModel", dict(LONG, rope_parameters=dict(rope_type="yarn", rope_theta=100.0, factor=4.0, original_max_position_embeddings=256)), FAR),
    "llama, yarn with settings": ("LlamaModel", dict(LONG, rope_parameters=dict(
        rope_type="yarn", rope_theta=100.0, factor=16.0, original_max_position_embeddings=256, beta_fast=16, beta_slow=2, truncate=False, mscale=2.0,
        mscale_all_dim=0.5,
    ))),
    **{f"llama, longrope from {first}": ("LlamaModel", dict(LONG, rope_scaling=dict(
        rope_type="longrope", original_max_position_embeddings=64, short_factor=[1.0, 1.5, 2.0, 2.5], long_factor=[2.0, 4.0, 8.0, 9.0],
    )), dict(first_position=first)) for first in (55, 56)},
    "qwen2, causal": ("Qwen2ForCausalLM", dict(WINDOWS, use_sliding_window=True)),
    "qwen2, a window that is off": ("Qwen2Model", WINDOWS),
    "qwen2, texts": ("Qwen2ForSequenceClassification", dict(LLAMA, pad_token_id=1)),
    "qwen3, causal": ("Qwen3ForCausalLM", dict(WINDOWS, use_sliding_window=True, layer_types=["sliding_attention", "full_attention"]), dict(left=True)),
    "qwen3, tokens": ("Qwen3ForTokenClassification", dict(LLAMA, attention_bias=True, rope_parameters=dict(rope_type="default", rope_theta=20.0))),
    "gemma3, causal": ("Gemma3ForCausalLM", dict(
        GEMMA, final_logit_softcapping=2.0, rope_theta=80.0, rope_local_base_freq=8.0, rope_scaling=dict(rope_type="linear", factor=2.0),
    )),
    "gemma3, bidirectional": ("Gemma3TextModel", dict(GEMMA, use_bidirectional_attention=True, sliding_window=5)),
    "gemma3, texts": ("Gemma3TextForSequenceClassification", dict(GEMMA, rope_parameters=dict(
        full_attention=dict(rope_type="default", rope_theta=9.0), sliding_attention=dict(rope_type="default", rope_theta=90.0),
    ))),
    "t5": ("T5Model", dict(T5, relative_attention_num_buckets=8, relative_attention_max_distance=7)),
    "t5, encoder": ("T5EncoderModel", T5, dict(length=140)),
    "t5, generation": ("T5ForConditionalGeneration", dict(T5, feed_forward_proj="gated-silu"), dict(targets=40)),
    "t5, Flan": ("T5ForConditionalGeneration", dict(T5, feed_forward_proj="gated-gelu", tie_word_embeddings=False), dict(own_head=True)),
    "t5, texts": ("T5ForSequenceClassification", dict(T5, eos_token_id=2, **THREE)),
    "t5, tokens": ("T5ForTokenClassification", T5),
    "whisper": ("WhisperModel", dict(WHISPER, scale_embedding=True, activation_function="relu")),
    "whisper, speech": ("WhisperForConditionalGeneration", WHISPER),
    "vit": ("ViTModel", dict(VIT, intermediate_size=10, qkv_bias=False, image_size=[12, 8], pooler_output_size=5, pooler_act="relu"), dict(sides=[12, 8])),
    "vit, images": ("ViTForImageClassification", dict(VIT, intermediate_size=10, num_channels=1, **THREE)),
    "dinov2": ("Dinov2Model", dict(VIT, use_swiglu_ffn=True, use_mask_token=False), dict(sides=[21, 8])),
    "dinov2, images": ("Dinov2ForImageClassification", dict(VIT, mlp_ratio=2, **THREE), dict(sides=[8, 8])),
    "resnet": ("ResNetModel", dict(RESNET, layer_type="basic", hidden_act="silu", downsample_in_first_stage=True), dict(sides=[33, 20])),
    "resnet, images": ("ResNetForImageClassification", dict(RESNET, **THREE), dict(sides=[24, 24])),
    "resnet, in training": ("ResNetForImageClassification", dict(RESNET, downsample_in_bottleneck=True), dict(sides=[32, 32], training=True)),
    "convnext": ("ConvNextModel", dict(CONVNEXT, layer_scale_init_value=0.0, layer_norm_eps=0.1)),
    "convnext, images": ("ConvNextForImageClassification", dict(CONVNEXT, **THREE)),
}

# A case above, and PEFT's options.
ADAPTERS: dict[str, tuple] = {
    "all linear layers": ("llama, causal", dict(target_modules="all-linear", r=2, lora_alpha=6, task_type="CAUSAL_LM")),
    "GPT-2's matrices": ("gpt2, causal", dict(target_modules=["c_attn", "c_proj"], r=3, fan_in_fan_out=True, use_rslora=True)),
    "a tied head": ("llama, causal", dict(target_modules=["lm_head", "q_proj"], r=2)),
    "a tied table": ("llama, causal", dict(target_modules=["embed_tokens"], r=2)),
    "a head, and patterns": ("distilbert, texts", dict(
        target_modules=["q_lin", "v_lin"], r=2, task_type="SEQ_CLS", rank_pattern={"v_lin": 3}, alpha_pattern={r"1\.attention\.q_lin": 1},
    )),
    "a head of two layers": ("roberta, texts", dict(target_modules=["query"], r=2, task_type="SEQ_CLS")),
    "T5": ("t5, Flan", dict(target_modules=["q", "wo"], r=2, task_type="SEQ_2_SEQ_LM")),
    "ViT": ("vit, images", dict(target_modules=["q_proj", "o_proj", "fc2"], r=2, modules_to_save=["classifier"])),
    "convolutions": ("convnext, images", dict(target_modules=["patch_embeddings", "pwconv1"], r=2, modules_to_save=["classifier"])),
}
