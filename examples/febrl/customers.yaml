spec_version: 1
entities:
  customer_crm:
    grain: one row per record of FEBRL 4a
    key: [source_system, source_id]
    fields: &person
      source_system: {type: string, required: true}
      source_id: {type: string, required: true}
      given_name: {type: string}
      surname: {type: string}
      born: {type: string, description: "Text, because a mistyped date is still evidence."}
      street_number: {type: string}
      street: {type: string}
      suburb: {type: string}
      postcode: {type: string}
  customer_billing:
    grain: one row per record of FEBRL 4b
    key: [source_system, source_id]
    fields: *person
---
mapping_version: 1
source: crm__people
target: customer_crm
key: {source_system: {from: $.system}, source_id: {from: $.id}}
fields:
  given_name: {from: $.given_name}
  surname: {from: $.surname}
  born: {from: $.date_of_birth}
  street_number: {from: $.street_number}
  street: {from: $.address_1}
  suburb: {from: $.suburb}
  postcode: {from: $.postcode}
---
mapping_version: 1
source: billing__people
target: customer_billing
key: {source_system: {from: $.system}, source_id: {from: $.id}}
fields:
  given_name: {from: $.given_name}
  surname: {from: $.surname}
  born: {from: $.date_of_birth}
  street_number: {from: $.street_number}
  street: {from: $.address_1}
  suburb: {from: $.suburb}
  postcode: {from: $.postcode}
