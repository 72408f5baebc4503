package chat

import (
	"maps"
	"slices"
)

// defaultWords holds all the fixed text of the pages and the widget, by key.
var defaultWords = map[string]string{
	"subtitle":    "AI assistant",
	"greeting":    "How can we help?",
	"intro":       "Ask about an order or your account. Our team can step in when needed.",
	"placeholder": "Write a message",
	"send":        "Send",
	"open":        "Open the chat",
	"close":       "Close the chat",
	"unread":      "New message",
	"new":         "New conversation",
	"history":     "Your conversations",
	"no_history":  "You have no conversations yet.",
	"needs_you":   "Needs your answer",
	"back":        "Back to the conversation",
	"latest":      "Go to the latest message",
	"ongoing":     "Open",

	"attach":         "Attach a photo or PDF",
	"remove":         "Remove",
	"upload_failed":  "This file was not uploaded.",
	"upload_refused": "This file can't be sent.",
	"upload_first":   "Not every file has been uploaded. Wait for it, or remove it.",

	"customer": "You",
	"agent":    "Assistant",
	"staff":    "Support team",
	"notice":   "Notice",
	"sources":  "From our help centre",
	"thinking": "Thinking",
	"working":  "Looking into it",

	"loading":     "Loading",
	"sending":     "Sending",
	"unsent":      "Not sent yet. We will keep trying.",
	"too_fast":    "That is a lot of messages. This one will be sent in a moment.",
	"too_long":    "That message is too long. Please shorten it.",
	"refused":     "That message could not be sent. Its text has been kept.",
	"offline":     "Can't connect just now.",
	"unavailable": "The chat is not available just now.",
	"signed_out":  "Please sign in to chat with us.",
	"retry":       "Try again",
	"with_human":  "You are with our team",
	"person":      "Talk to a person",
	"no_person":   "We could not reach our team. Please try again.",
	"closed":      "This conversation is closed.",

	"confirm":   "Confirm",
	"cancel":    "Cancel",
	"withdraw":  "Cancel request",
	"details":   "Details",
	"view":      "View",
	"expires":   "Open until",
	"repeats":   "This repeats a request that has been done already.",
	"changed":   "This changed before your answer arrived. Please look again.",
	"undecided": "We could not tell whether your answer arrived. Please try again.",
	"elsewhere": "Requested outside this chat",
	"caution":   "Confirm only if you asked for this.",

	"waiting_human": "Waiting for our team",
	"next_retry":    "You can ask for it again, or contact our team.",
	"next_contact":  "If you have questions about this, contact our team.",
	"next_wait":     "There is no need to ask again. We will tell you the outcome here.",

	// Proving an address. None of these may say whether it has an account.
	"code_offer":       "Get a code by email",
	"code_address":     "The email address of your account",
	"code_sent":        "If this address has an account, a code is on its way. It lasts 15 minutes.",
	"code_enter":       "The code from the email",
	"code_continue":    "Continue",
	"code_again":       "Get a new code",
	"code_bad_address": "Please check the email address.",
	"code_wrong":       "That code is wrong, has expired, or has been tried too often.",
	"code_limit":       "There have been too many tries. Please try again later.",
	"code_failed":      "That did not work. Please try again.",

	// The confirmation page.
	"request":         "A request for your account",
	"sign_in":         "Sign in",
	"sign_in_first":   "Please sign in to see this request.",
	"sign_in_refused": "Your sign-in has expired, or can't be used here. Please sign in again to see this request.",
	"not_found":       "We can't find this request. The link may be incomplete, or it may be for another account.",
	"use_chat":        "To answer it, sign in on our website and open the support chat.",
	"no_script":       "This page needs JavaScript.",

	// The states of an action.
	"awaiting_customer": "Please confirm",
	"awaiting_review":   "Waiting for our team to review",
	"approved":          "Approved",
	"running":           "In progress",
	"accepted":          "Being processed",
	"unknown":           "Our team is checking whether this went through",
	"succeeded":         "Done",
	"failed":            "Failed",
	"denied":            "Not allowed",
	"rejected":          "Declined",
	"withdrawn":         "Withdrawn",
	"expired":           "Expired",
}

// WordKeys lists the keys of the texts that an [Appearance] may replace.
func WordKeys() []string { return slices.Sorted(maps.Keys(defaultWords)) }
