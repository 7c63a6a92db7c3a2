spec_version: 1
entities:
  customer_crm:
    grain: one row per contact in the CRM
    key: [source_system, source_id]
    fields: &customer
      source_system: {type: string, required: true}
      source_id: {type: string, required: true}
      email: {type: string, classification: pii}
      name: {type: string, classification: pii}
      joined_on: {type: date}
  customer_billing:
    grain: one row per billing account
    key: [source_system, source_id]
    fields: *customer
---
mapping_version: 1
source: crm__contacts
target: customer_crm
key:
  source_system: {from: $.system}
  source_id: {from: $.contact_id}
fields:
  email: {from: $.email, transform: [lower, trim, {nullif: ""}]}
  name: {from: $.full_name, transform: [trim, {nullif: ""}]}
  joined_on: {from: $.created, transform: [{parse_date: ISO8601}]}
---
mapping_version: 1
source: billing__accounts
target: customer_billing
key:
  source_system: {from: $.system}
  source_id: {from: $.account}
fields:
  email: {from: $.invoice_email, transform: [lower, trim, {nullif: ""}]}
  name: {from: $.holder, transform: [trim, {nullif: ""}]}
  joined_on: {from: $.opened, transform: [{parse_date: "%d/%m/%Y"}]}
