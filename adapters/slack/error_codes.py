"""The error codes that Slack documents for the methods that we call, by what each means for us.

A code that is not here is retried. That covers those that Slack adds later, and these, which pass:

- its own faults: internal_error, fatal_error, service_unavailable, request_timeout, update_failed,
  file_update_failed, list_record_comment_fetch_failed
- a migration: team_added_to_org, org_login_required, external_channel_migrating
- a state that ends: message_limit_exceeded, streaming_state_conflict, invalid_cursor, hash_conflict
- what keeps the app out of every chat, until an admin mends it: accesslimited, forbidden_team,
  enterprise_is_restricted, team_access_not_granted, two_factor_setup_required
- a call that was damaged on its way: invalid_charset, invalid_form_data, invalid_post_type,
  missing_post_type, missing_args, insecure_request
"""

RATE_LIMITED = {"ratelimited", "rate_limited"}
BAD_TOKEN = {"invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive"}
NOT_PERMITTED = {"missing_scope", "not_allowed_token_type"}

# The same card may be taken if it is drawn more simply.
BAD_DRAWING = {
    "block_mismatch",
    "invalid_arguments",
    "invalid_blocks",
    "invalid_blocks_format",
    "msg_blocks_too_long",
    "msg_too_long",
    "no_text",
    "slack_connect_canvas_sharing_blocked",
    "slack_connect_file_link_sharing_blocked",
    "slack_connect_lists_sharing_blocked",
    "view_too_large",
}
# The same message may be taken outside the thread.
CLOSED_THREAD = {
    "cannot_reply_to_message",
    "restricted_action_non_threadable_channel",
    "restricted_action_thread_locked",
    "thread_not_found",
}

_CLOSED_CHAT = {
    "access_denied",
    "app_cannot_join_channel",
    "cant_leave_general",
    "channel_is_limited_access",
    "channel_not_found",
    "ekm_access_denied",
    "invalid_channel",
    "is_archived",
    "is_inactive",
    "last_member",
    "messages_tab_disabled",
    "method_not_supported_for_channel_type",
    "no_permission",
    "not_in_channel",
    "restricted_action",
    "restricted_action_read_only_channel",
    "restricted_action_thread_only_channel",
    "team_not_found",
    "too_many_members",
    "user_is_restricted",
}
_UNREACHABLE_PERSON = {
    "invalid_user_combination",
    "user_disabled",
    "user_not_found",
    "user_not_in_channel",
    "user_not_visible",
}
_FIXED_MESSAGE = {
    "cant_broadcast_message",
    "cant_update_message",
    "edit_window_closed",
    "message_not_found",
}
_REFUSED_FILE = {
    "file_not_found",
    "file_type_not_allowed",
    "file_upload_size_restricted",
    "file_uploads_disabled",
    "file_uploads_except_images_disabled",
    "posting_to_channel_denied",
    "snippet_too_large",
    "storage_limit_reached",
}
_REFUSED_VIEW = {
    "exchanged_trigger_id",
    "expired_trigger_id",
    "invalid_trigger_id",
    "not_enabled",
}
_NO_USER_GROUP = {"no_such_subteam", "plan_upgrade_required"}
_WRONG_CALL = {
    "alt_txt_too_large",
    "as_user_not_supported",
    "attachment_payload_limit_exceeded",
    "channels_limit_exceeded",
    "deprecated_endpoint",
    "duplicate_channel_not_found",
    "duplicate_external_id",
    "duplicate_message_not_found",
    "invalid_arg_name",
    "invalid_array_arg",
    "invalid_attachments",
    "invalid_metadata_filter_keys",
    "invalid_metadata_format",
    "invalid_metadata_schema",
    "invalid_ts_latest",
    "invalid_ts_oldest",
    "markdown_text_conflict",
    "metadata_must_be_sent_from_app",
    "metadata_too_large",
    "method_deprecated",
    "missing_argument",
    "missing_file_data",
    "missing_profile_id",
    "no_dual_broadcast_content_update",
    "not_enough_users",
    "not_implemented",
    "too_many_attachments",
    "too_many_contact_cards",
    "too_many_users",
    "unknown_snippet_type",
    "unknown_subtype",
    "users_list_not_supplied",
}
# The same call would be refused again.
LASTING = {
    *CLOSED_THREAD,
    *_CLOSED_CHAT,
    *_UNREACHABLE_PERSON,
    *_FIXED_MESSAGE,
    *_REFUSED_FILE,
    *_REFUSED_VIEW,
    *_NO_USER_GROUP,
    *_WRONG_CALL,
}
